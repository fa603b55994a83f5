"""The operator's admin, on django-unfold. It is imported by the first request for it."""
