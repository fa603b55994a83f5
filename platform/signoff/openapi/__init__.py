"""The OpenAPI document, made from the handlers' declarations, and the pages that show it."""
