// A real OpenID Connect provider on loopback. Usage: provider.mjs REDIRECT_URI SECRET
// It prints its issuer. Anybody can sign in, as NAME@acme.example in the group eng-web,
// until their name is posted to /disable.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const [redirectUri, secret] = process.argv.slice(2);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
// Another name than apistash's 127.0.0.1, so that the browser takes it for another site.
const issuer = `http://localhost:${server.address().port}`;
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const disabled = new Set();

const provider = new Provider(issuer, {
  clients: [{
    client_id: "apistash",
    client_secret: secret,
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
  }],
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
  ttl: { IdToken: 30 * 86400 }, // a test can move apistash's clock, and not this one
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: ["for tests"] },
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  // Its own pages load fonts from the internet.
  features: { devInteractions: { enabled: false } },
  renderError: (context, error) => { context.body = error; },
  findAccount: (_, sub) => disabled.has(sub) ? undefined : ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@acme.example`, email_verified: true, groups: ["eng-web"] }),
  }),
});
const protocol = provider.callback();

server.on("request", async (request, response) => {
  if (request.url === "/disable") {
    disabled.add(await text(request));
    return response.end();
  }
  if (!request.url.startsWith("/interaction/")) return protocol(request, response);
  if (request.method === "GET") {
    response.setHeader("content-type", "text/html");
    return response.end('<form method="post"><input name="name" aria-label="Name"><button>Go on</button></form>');
  }
  const accountId = new URLSearchParams(await text(request)).get("name");
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
});
console.log(`issuer ${issuer}`);
