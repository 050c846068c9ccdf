from django import forms
from django.contrib.auth.password_validation import validate_password

from accounts.models import KEY_ROLES, MEMBER_ROLES, AgentRole, Role
from common.forms import Form


def email_field(**attributes: object) -> forms.EmailField:
    return forms.EmailField(label="Email", max_length=254, widget=forms.EmailInput(attributes))


def present_password(label: str = "Password") -> forms.CharField:
    return forms.CharField(label=label, strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))


def new_password(label: str) -> forms.CharField:
    return forms.CharField(
        label=label,
        strip=False,
        validators=[validate_password],
        help_text="At least 10 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class SignInForm(Form):
    email = email_field(autocomplete="username", autofocus=True)
    password = present_password()


class SetUpWithoutPasswordForm(Form):
    organisation = forms.CharField(max_length=100, widget=forms.TextInput({"autofocus": True}))
    email = email_field(autocomplete="username")


class SetUpForm(SetUpWithoutPasswordForm):
    password = new_password("Password")


class RenameForm(Form):
    name = forms.CharField(max_length=100)


class NewOrganisationForm(Form):
    new_name = forms.CharField(label="Name of the new organisation", max_length=100)


class ChoosePasswordForm(Form):
    password = new_password("Choose a password")


class ConfirmPasswordForm(Form):
    password = present_password("Your present password")


class ChangePasswordForm(Form):
    present = present_password("Present password")
    password = new_password("New password")


class RoleForm(Form):
    role = forms.ChoiceField(choices=MEMBER_ROLES)


class InviteForm(Form):
    email = email_field()
    role = forms.ChoiceField(choices=MEMBER_ROLES, initial=Role.REVIEWER)


class ResetForm(Form):
    email = email_field()


class RemovalForm(Form):
    revoke_keys = forms.BooleanField(required=False)


class KeyForm(Form):
    name = forms.CharField(max_length=100)
    role = forms.ChoiceField(label="Access", choices=KEY_ROLES)
    agent = forms.CharField(label="Pin to agent", max_length=200, required=False)
    agent_role = forms.ChoiceField(label="Pin to role", choices=[("", "Any role"), *AgentRole.choices], required=False)
    workflow = forms.CharField(label="Pin to workflow", max_length=200, required=False)
    user_id = forms.CharField(label="Pin to user", max_length=200, required=False)
