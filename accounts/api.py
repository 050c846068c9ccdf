"""Organisations, keys, members and the log of admin changes."""

from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.api_view import ActorAPIView
from accounts.filters import AdminEventFilter
from accounts.models import KEY_ROLES, MEMBER_ROLES, AdminEvent, AgentRole, ApiKey, Link, Membership, Organisation
from accounts.services import keys, links, members, organisations
from accounts.services.audit import list_admin_events
from common.api.fields import Input, Label, Text, UserId


class CreateKeySerializer(Input):
    strict = True  # An ignored pin would give a key that reaches more than was meant.

    name = Text(max_length=100)
    role = serializers.ChoiceField(KEY_ROLES)
    agent = Label(help_text="Pins an agent key to this agent.")
    agent_role = serializers.ChoiceField(AgentRole.choices, required=False, help_text="Pins an agent key to this role.")
    workflow = Label(help_text="Pins an agent key to this workflow.")
    user_id = UserId(help_text="Pins an agent key to this end user.")


class KeySerializer(serializers.ModelSerializer):
    agent = Label(required=True)
    agent_role = Label(required=True)
    workflow = Label(required=True)
    user_id = Label(required=True)
    created_by = serializers.EmailField(
        source="created_by.email", allow_null=True, read_only=True, help_text="Who made it, or made the key that did."
    )

    class Meta:
        model = ApiKey
        fields = [
            "id",
            "name",
            "role",
            "agent",
            "agent_role",
            "workflow",
            "user_id",
            "prefix",
            "created_at",
            "last_used_at",
            "revoked_at",
            "created_by",
        ]
        read_only_fields = fields


class NewKeySerializer(KeySerializer):
    key = serializers.SerializerMethodField(help_text="The secret, shown this once.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]

    def get_key(self, key: ApiKey) -> str:
        return self.context["secret"]


class RoleSerializer(Input):
    refuses_restrictions = True

    role = serializers.ChoiceField(MEMBER_ROLES)


class RemovalSerializer(Input):
    revoke_keys = serializers.BooleanField(default=False, help_text="Also revoke the keys that the member made.")


class InviteSerializer(RoleSerializer):
    email = serializers.EmailField(max_length=254)
    reset = serializers.BooleanField(required=False, help_text="Answer 409 unless the address is a member's.")


class InvitationLinkSerializer(serializers.Serializer):
    url = serializers.URLField(help_text="A one-time link to join, or to choose a new password.")
    role = serializers.ChoiceField(MEMBER_ROLES, help_text="A member keeps their role, whichever was asked for.")


class InvitationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Link
        fields = read_only_fields = ["id", "email", "role", "created_at", "expires_at"]


class MemberSerializer(serializers.ModelSerializer):
    email = serializers.EmailField(source="user.email")

    class Meta:
        model = Membership
        fields = read_only_fields = ["id", "email", "role", "created_at"]


class AdminEventSerializer(serializers.ModelSerializer):
    class Meta:
        model = AdminEvent
        fields = read_only_fields = ["id", "actor_name", "action", "summary", "created_at"]


class OrganisationNameSerializer(Input):
    name = Text(max_length=100)


class OrganisationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Organisation
        fields = read_only_fields = ["id", "name", "created_at"]


class NewOrganisationSerializer(serializers.Serializer):
    organisation = OrganisationSerializer()
    key = serializers.CharField(help_text="Its first admin key, shown this once.")


class OrganisationView(ActorAPIView):
    @extend_schema(responses=OrganisationSerializer)
    def get(self, request: Request) -> Response:
        """The key's own organisation."""
        return Response(OrganisationSerializer(self.actor.organisation).data)

    @extend_schema(request=OrganisationNameSerializer, responses=OrganisationSerializer)
    def patch(self, request: Request) -> Response:
        """Rename the organisation. The operator must have set TIEBREAK_MANAGE_ORGANISATIONS=on."""
        renamed = organisations.rename_organisation(actor=self.actor, **OrganisationNameSerializer.read(request.data))
        return Response(OrganisationSerializer(renamed).data)


class OrganisationListView(ActorAPIView):
    @extend_schema(request=OrganisationNameSerializer, responses={201: NewOrganisationSerializer})
    def post(self, request: Request) -> Response:
        """Create another organisation. The operator must have set TIEBREAK_MANAGE_ORGANISATIONS=on."""
        asked = OrganisationNameSerializer.read(request.data)
        organisation, secret = organisations.create_organisation_with_key(actor=self.actor, **asked)
        return Response(NewOrganisationSerializer({"organisation": organisation, "key": secret}).data, status=201)


class KeyListView(ActorAPIView):
    serializer_class = KeySerializer

    @extend_schema(responses=KeySerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the API keys, revoked ones included, newest first."""
        return self.list_of(keys.list_keys(self.actor))

    @extend_schema(request=CreateKeySerializer, responses={201: NewKeySerializer})
    def post(self, request: Request) -> Response:
        """Create an API key. Only this reply has its secret."""
        key, secret = keys.create_key(actor=self.actor, **CreateKeySerializer.read(request.data))
        return Response(NewKeySerializer(key, context={"secret": secret}).data, status=201)


class KeyView(ActorAPIView):
    @extend_schema(responses={200: KeySerializer})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Revoke a key."""
        return Response(KeySerializer(keys.revoke_key(actor=self.actor, key_id=pk)).data)


class MemberListView(ActorAPIView):
    serializer_class = MemberSerializer

    @extend_schema(responses=MemberSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the organisation's members, newest first."""
        return self.list_of(members.list_members(self.actor))


class MemberView(ActorAPIView):
    @extend_schema(request=RoleSerializer, responses=MemberSerializer)
    def patch(self, request: Request, pk: UUID) -> Response:
        """Change a member's role, which cancels the links made by or for them. The only admin must stay one."""
        member = members.change_role(actor=self.actor, member_id=pk, **RoleSerializer.read(request.data))
        return Response(MemberSerializer(member).data)

    @extend_schema(parameters=[RemovalSerializer], responses={204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Remove a member, unless they are the only admin. The keys that they made stay, unless `revoke_keys`."""
        options = RemovalSerializer.read(request.query_params.dict())
        members.remove_member(actor=self.actor, member_id=pk, **options)
        return Response(status=204)


class InvitationListView(ActorAPIView):
    serializer_class = InvitationSerializer

    @extend_schema(responses=InvitationSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the invitations and reset links that can still be used, without their URLs."""
        return self.list_of(links.list_invitations(self.actor))

    @extend_schema(request=InviteSerializer, responses={201: InvitationLinkSerializer})
    def post(self, request: Request) -> Response:
        """Make a one-time link to join or, for a member, to reset their sign-in.

        No mail is sent: pass the link on yourself. It lasts seven days, and replaces the address's earlier one.
        """
        asked = InviteSerializer.read(request.data)
        url = links.invite(actor=self.actor, **asked)
        member = members.member_with_email(self.actor, asked["email"])
        return Response({"url": url, "role": member.role if member else asked["role"]}, status=201)


class InvitationView(ActorAPIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Cancel an invitation or a reset link."""
        links.cancel_invitation(actor=self.actor, link_id=pk)
        return Response(status=204)


class AdminEventListView(ActorAPIView):
    queryset = AdminEvent.objects.none()
    serializer_class = AdminEventSerializer
    filterset_class = AdminEventFilter

    @extend_schema(responses=AdminEventSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Changes to policies, keys, members and other settings, newest first."""
        return self.list_of(list_admin_events(self.actor))


urlpatterns = [
    path("organisation", OrganisationView.as_view()),
    path("organisations", OrganisationListView.as_view()),
    path("keys", KeyListView.as_view()),
    path("keys/<uuid:pk>", KeyView.as_view()),
    path("members", MemberListView.as_view()),
    path("members/<uuid:pk>", MemberView.as_view()),
    path("invitations", InvitationListView.as_view()),
    path("invitations/<uuid:pk>", InvitationView.as_view()),
    path("admin-events", AdminEventListView.as_view()),
]
