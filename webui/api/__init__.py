"""The JSON API. Each route's annotations validate its request and give its OpenAPI description."""
