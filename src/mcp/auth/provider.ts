/** The OAuth client of one server, and what gives its requests their token. It never opens a browser. */
import { type AuthProvider, type UnauthorizedContext, validateMcpServerConfig } from "@earendil-works/pi-mcp";
import {
	createMcpAuthProvider,
	discoverOAuthServerInfo,
	type McpOAuthClientOptions,
	type McpOAuthSettings,
	type OAuthChallenge,
	type OAuthServerInfo,
	parseWwwAuthenticate,
	selectResource,
	stepUpScope,
} from "@earendil-works/pi-mcp/oauth";
import { anySignal } from "../../core/abortable.ts";
import { type Fields, isRecord } from "../../core/args.ts";
import { TokenStore } from "./store.ts";

const REQUEST_TIMEOUT_MS = 15_000;

export interface OAuthClient extends McpOAuthClientOptions {
	store: TokenStore;
	settings: McpOAuthSettings & { grantType?: string; clientMetadataUrl?: string };
}

/** We are Pi to an authorization server, which tokens from `pi mcp login` rely on. */
const PI_DOCUMENTS = {
	baseUrl: "https://pi.dev/oauth",
	listsRedirectUrl: (address: string) =>
		new URL(address).hostname !== "[::1]" && new URL(address).pathname === "/callback",
};

/** HTTPS, or HTTP that never leaves this machine. */
export function isPrivateChannel(address: string): boolean {
	const { protocol, hostname } = new URL(address);
	return protocol === "https:" || ["localhost", "127.0.0.1", "[::1]"].includes(hostname);
}

/** `oauth` is the entry's block, with its variables filled in. Throws if it is unsound. */
export function createOAuthClient(name: string, url: string, oauth: Fields): OAuthClient {
	const checked = validateMcpServerConfig("_", { url, oauth }, { checkMetadataDocumentCallback: () => undefined });
	if (checked.kind === "invalid") throw new Error(checked.error.replace('server "_": ', ""));
	const metadataUrl = oauth.authServerMetadataUrl ? new URL(String(oauth.authServerMetadataUrl)) : undefined;
	return {
		serverUrl: url,
		store: new TokenStore(name, url),
		settings: { ...oauth, authServerMetadataUrl: metadataUrl },
		clientName: "pi",
		clientMetadataDocuments: PI_DOCUMENTS,
	};
}

export function discover(
	client: OAuthClient,
	challenge?: OAuthChallenge,
	signal?: AbortSignal,
): Promise<OAuthServerInfo> {
	return discoverOAuthServerInfo(client.serverUrl, {
		resourceMetadataUrl: challenge?.resourceMetadataUrl,
		authorizationServerMetadataUrl: client.settings.authServerMetadataUrl,
		signal: anySignal(AbortSignal.timeout(REQUEST_TIMEOUT_MS), signal),
	});
}

async function requestClientToken(client: OAuthClient, challenge: OAuthChallenge): Promise<string> {
	const { clientId, clientSecret } = client.settings;
	if (!clientId || !clientSecret) throw new Error("client_credentials needs oauth.clientId and oauth.clientSecret");
	const {
		authorizationServerUrl,
		authorizationServerMetadata: metadata,
		resourceMetadata,
	} = await discover(client, challenge);
	const endpoint = metadata?.token_endpoint ?? new URL("/token", authorizationServerUrl).href;
	if (!isPrivateChannel(endpoint)) throw new Error(`its token endpoint ${endpoint} is not HTTPS`);
	const basic = metadata?.token_endpoint_auth_methods_supported?.includes("client_secret_basic") ?? true;
	const fields = {
		grant_type: "client_credentials",
		scope: stepUpScope(client.settings.scope, challenge.scope) ?? client.settings.scope,
		resource: selectResource(client.serverUrl, resourceMetadata),
		...(!basic && { client_id: clientId, client_secret: clientSecret }),
	};
	const login = Buffer.from([clientId, clientSecret].map(encodeURIComponent).join(":")).toString("base64");
	const response = await fetch(endpoint, {
		method: "POST",
		headers: { accept: "application/json", ...(basic && { authorization: `Basic ${login}` }) },
		body: new URLSearchParams(Object.entries(fields).filter((field): field is [string, string] => Boolean(field[1]))),
		redirect: "error",
		signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
	});
	// A body that is not JSON is reported by its status.
	const body: unknown = await response.json().catch(() => undefined);
	if (isRecord(body) && typeof body.access_token === "string") return body.access_token;
	const reason = isRecord(body) ? (body.error_description ?? body.error) : undefined;
	throw new Error(`its client credentials were refused (${reason ?? `HTTP ${response.status}`})`);
}

/** Such a token can always be had again, so it is kept in memory only. */
function clientCredentialsProvider(client: OAuthClient): AuthProvider {
	let token: string | undefined;
	let renewal: Promise<string> | undefined;
	return {
		token: async () => token,
		async onUnauthorized({ response, token: refused }: UnauthorizedContext) {
			if (refused !== token) return;
			renewal ??= requestClientToken(client, parseWwwAuthenticate(response.headers.get("www-authenticate")));
			token = await renewal.finally(() => {
				renewal = undefined;
			});
		},
	};
}

export function oauthProvider(client: OAuthClient, onChallenge: (challenge: OAuthChallenge) => void): AuthProvider {
	if (client.settings.grantType === "client_credentials") return clientCredentialsProvider(client);
	return createMcpAuthProvider({ ...client, settings: () => client.settings, onChallenge });
}
