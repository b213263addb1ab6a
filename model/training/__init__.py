"""Teaching the scorer, and measuring it, as in Pham et al., "Learning to Predict Visual Attributes in the
Wild" (CVPR 2021). Equation and table numbers are that paper's."""
