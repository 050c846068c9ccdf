from django.urls import path

from accounts.views import access, entry, organisations, personal, sign_on

urlpatterns = [
    path("sign-in", entry.sign_in, name="sign-in"),
    path("sign-in/<token>", entry.use_sign_in_link, name="link-sign_in"),
    path("sign-on", sign_on.start, name="sign-on"),
    path("sign-on/callback", sign_on.callback, name="sign-on-callback"),
    path("set-up/<token>", entry.set_up, name="link-set_up"),
    path("join/<token>", entry.join, name="link-invite"),
    path("sign-out", entry.sign_out, name="sign-out"),
    path("account", personal.account, name="account"),
    path("account/theme", personal.choose_theme, name="theme"),
    path("account/switch/<uuid:pk>", personal.switch_organisation, name="switch-organisation"),
    path("organisation", organisations.organisation, name="organisation"),
    path("keys", access.key_list, name="keys"),
    path("keys/<uuid:pk>/revoke", access.revoke_key, name="revoke-key"),
    path("members", access.member_list, name="members"),
    path("members/<uuid:pk>/role", access.change_role, name="change-role"),
    path("members/<uuid:pk>/remove", access.remove_member, name="remove-member"),
    path("invitations/<uuid:pk>/cancel", access.cancel_invitation, name="cancel-invitation"),
]
