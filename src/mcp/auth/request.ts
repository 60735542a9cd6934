/** What a sign-in asks for where the entry leaves it open: its scopes and its redirect address. */
import type { McpFetch } from "@earendil-works/pi-mcp";
import type { OAuthChallenge, OAuthServerInfo } from "@earendil-works/pi-mcp/oauth";
import type { OAuthClient } from "./provider.ts";

const PROBE_TIMEOUT_MS = 5000;
const OFFLINE = "offline_access";

/** The entry's scopes, those that the server names, and the one that brings a refresh token where it is offered. */
export function scopeFor({ settings }: OAuthClient, discovery: OAuthServerInfo, challenge?: OAuthChallenge) {
	// A step-up adds what was granted and what is missing by itself.
	if (challenge?.error === "insufficient_scope") return settings.scope;
	const servers = challenge?.scope || discovery.resourceMetadata?.scopes_supported?.join(" ");
	const scopes = new Set(`${settings.scope ?? ""} ${servers ?? ""}`.split(/\s+/).filter(Boolean));
	// Asked for alone, it would take the place of the authorization server's default scopes.
	if (scopes.size > 0 && discovery.authorizationServerMetadata?.scopes_supported?.includes(OFFLINE)) {
		scopes.add(OFFLINE);
	}
	return [...scopes].join(" ") || undefined;
}

/** Whether the authorization server does not know `redirectUrl`. It then gives an error page, and never a redirect. */
async function refusesRedirect(endpoint: string, clientId: string, redirectUrl: string): Promise<boolean> {
	const url = new URL(endpoint);
	const query = {
		response_type: "code",
		client_id: clientId,
		redirect_uri: redirectUrl,
		code_challenge: "0".repeat(43),
		code_challenge_method: "S256",
	};
	for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
	try {
		const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
		await response.body?.cancel();
		return response.status >= 400;
	} catch {
		// The browser may reach what we cannot.
		return false;
	}
}

/**
 * The entry's `callbackUrl`, or the address for a registered client that gives only a port. Vendors' guides register
 * `localhost`, and Pi's own `127.0.0.1`, which is taken if the authorization server knows only that.
 */
export async function callbackUrlFor({ settings }: OAuthClient, discovery: OAuthServerInfo) {
	const { clientId, callbackPort, callbackUrl } = settings;
	if (callbackUrl || !clientId || !callbackPort) return callbackUrl;
	const byName = `http://localhost:${callbackPort}/callback`;
	const byNumber = `http://127.0.0.1:${callbackPort}/callback`;
	const endpoint = discovery.authorizationServerMetadata?.authorization_endpoint;
	if (!endpoint || !(await refusesRedirect(endpoint, clientId, byName))) return byName;
	return (await refusesRedirect(endpoint, clientId, byNumber)) ? byName : byNumber;
}

/** A `fetch` that repeats a refused registration without its scopes, which some servers know only per resource. */
export function registeringLeniently({ authorizationServerMetadata: metadata }: OAuthServerInfo): McpFetch {
	return async (url, init) => {
		const response = await fetch(url, init);
		const isRefusal = String(url) === metadata?.registration_endpoint && [400, 403].includes(response.status);
		if (!isRefusal) return response;
		const { scope, ...registration } = JSON.parse(String(init?.body));
		if (!scope) return response;
		await response.body?.cancel();
		return fetch(url, { ...init, body: JSON.stringify(registration) });
	};
}
