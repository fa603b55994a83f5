from allauth.account import views as allauth
from django.urls import path

from signoff.accounts import views

urlpatterns = [
    path("login", allauth.login, name="account_login"),
    path("logout", allauth.logout, name="account_logout"),
    path("inactive", allauth.account_inactive, name="account_inactive"),
    path("password", allauth.password_change, name="account_change_password"),
    path("password/none", views.no_password, name="account_set_password"),
    path("password/set", views.set_password, name="set_password"),
    path("first-admin", views.first_admin, name="first_admin"),
    path("invitation", views.invitation, name="invitation"),
    path("profile", views.profile, name="profile"),
    path("tokens", views.tokens, name="tokens"),
    path("tokens/<token_id>/revoke", views.revoke, name="revoke_token"),
    path("still-here", views.still_here, name="still_here"),
    path("team", views.switch_team, name="switch_team"),
]
