"""Makes the model that ships: `python -m attrsearch.model.recipe DATA --cache DIR --out DIR`.

docs/model.md describes the data and the stages.
"""
