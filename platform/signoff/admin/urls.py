from importlib import import_module

from django.conf import settings
from django.urls import include, path
from django.views.generic import RedirectView

from signoff.admin.site import site
from signoff.urls import handler400, handler403, handler404, handler500  # noqa: F401

for _module in settings.ADMIN_MODULES:
    import_module(_module)

urlpatterns = [
    path("admin", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", site.urls),
    path("", include(settings.ROOT_URLCONF)),
]
