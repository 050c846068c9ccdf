// The certified oidc-provider, with a sign-in page of one field and accounts that the tests put in.
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import { decodeJwt, decodeProtectedHeader, exportJWK, generateKeyPair, SignJWT } from "jose";
import Provider from "oidc-provider";

const port = Number(process.argv[2]);
const { privateKey } = await generateKeyPair("RS256", { extractable: true });
const accounts = new Map();

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [await exportJWK(privateKey)] },
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified", "xms_edov"] },
  features: { devInteractions: { enabled: false }, registration: { enabled: true } },
  findAccount: (context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts.get(sub).claims }) }),
  renderError: (context, error) => (context.body = error), // Its own page would fetch a font from the internet.
});

const PAGE = `<!doctype html><link rel="icon" href="data:,"><form method="post"><input name="sub" placeholder="sub">
  <button>Authorize</button><button name="deny" value="1">Deny</button></form>`;

async function interact({ req, res }) {
  const form = new URLSearchParams(await text(req));
  if (form.has("deny")) return provider.interactionResult(req, res, { error: "access_denied" });
  const { params } = await provider.interactionDetails(req, res);
  const grant = new provider.Grant({ accountId: form.get("sub"), clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId: form.get("sub") }, consent: { grantId: await grant.save() } };
  return provider.interactionResult(req, res, result);
}

// Signed with the provider's own key, so that only the changed claims can be the reason for a refusal.
function amend(idToken) {
  const claims = decodeJwt(idToken);
  const amended = new SignJWT({ ...claims, ...accounts.get(claims.sub).token });
  return amended.setProtectedHeader(decodeProtectedHeader(idToken)).sign(privateKey);
}

provider.use(async (context, next) => {
  const [, first, second] = context.path.split("/");
  if (first === "accounts") {
    accounts.set(second, await json(context.req));
    context.status = 204;
  } else if (first === "interaction") {
    if (context.method === "GET") context.body = PAGE;
    else context.redirect(await interact(context));
  } else {
    await next();
    if (context.body?.id_token) context.body.id_token = await amend(context.body.id_token);
  }
});

createServer(provider.callback()).listen(port, "127.0.0.1");
