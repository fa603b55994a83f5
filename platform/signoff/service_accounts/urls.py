from django.urls import path

from signoff.service_accounts import api, pages

urlpatterns = [
    path("api/v1/service-accounts", api.Accounts.as_view()),
    path("api/v1/service-accounts/<name>", api.OneAccount.as_view()),
    path("api/v1/service-accounts/<name>/tokens", api.AccountTokens.as_view()),
    path("api/v1/service-accounts/<name>/tokens/<id>", api.OneAccountToken.as_view()),
    path("settings/service_accounts", pages.accounts, name="service_accounts"),
    path("settings/service_accounts/new", pages.add, name="add_service_account"),
    path("settings/service_accounts/<name>", pages.account, name="service_account"),
    path("settings/service_accounts/<name>/revoke", pages.revoke, name="revoke_service_token"),
]
