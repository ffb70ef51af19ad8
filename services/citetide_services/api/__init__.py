"""The read-only api, and the page that it serves."""

from citetide_services.api.service import serve

__all__ = ["serve"]
