/**
 * The browser sign-in, in two halves, so that a pasted address can finish it in this Pi or a later one. It works on a
 * draft: a sign-in that is given up leaves the stored tokens as they were.
 */
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import {
	completeMcpSignIn,
	listenForLoopbackSignIn,
	type McpAuthorizationResponse,
	type McpOAuthServerStore,
	type McpOAuthState,
	type McpSignInRedirect,
	type OAuthServerInfo,
	responseFromRedirectUrl,
	startMcpSignIn,
	waitForLoopbackSignIn,
} from "@earendil-works/pi-mcp/oauth";
import { pruneFolder, statePath } from "../../core/files.ts";
import { Store } from "../../core/store.ts";
import type { Credentials } from "./credentials.ts";
import { discover, type OAuthClient } from "./provider.ts";
import { callbackUrlFor, registeringLeniently, scopeFor } from "./request.ts";

const KEEP_PENDING_MS = 60 * 60 * 1000;

interface Pending {
	draft: McpOAuthState;
	redirectUrl: string;
	authorization: McpSignInRedirect;
}

export interface SignIn {
	/** For the user's browser. */
	url: string;
	/** Settles when the browser has come back, or after five minutes. A pasted address works for longer. */
	finished: Promise<void>;
}

const pendingFile = ({ store }: OAuthClient) =>
	new Store<{ pending?: Pending }>(statePath("mcp-sign-ins", `${store.id}.json`), 1, {});

function draftStore(holder: Pick<Pending, "draft">): McpOAuthServerStore {
	return {
		load: () => holder.draft,
		save: (draft) => void Object.assign(holder, { draft }),
		withRefreshLock: (work) => work(),
	};
}

/**
 * Only a step-up keeps the registered client, and only on its first try. An authorization server that has forgotten a
 * client says so in the browser alone, and one that took another's place must never be shown it.
 */
async function firstDraft(client: OAuthClient, discovery: OAuthServerInfo, isStepUp: boolean): Promise<McpOAuthState> {
	const stored = await client.store.load();
	const draft = { serverUrl: String(new URL(client.serverUrl)), discovery };
	if (!isStepUp || stored?.discovery?.authorizationServerUrl !== discovery.authorizationServerUrl) return draft;
	// The tokens tell a step-up what was granted. Refreshing is the connection's work, under the lock.
	const tokens = stored.tokens && { access_token: "", token_type: "Bearer", scope: stored.tokens.scope };
	const isRetry = existsSync(pendingFile(client).path);
	return { ...draft, clientInformation: isRetry ? undefined : stored.clientInformation, tokens };
}

async function finish(client: OAuthClient, pending: Pending, response: McpAuthorizationResponse): Promise<void> {
	await completeMcpSignIn({ ...client, ...pending, store: draftStore(pending), response });
	const { codeVerifier, oauthState, ...state } = pending.draft;
	await client.store.withRefreshLock(() => client.store.save(state));
	await rm(pendingFile(client).path, { force: true });
}

export async function beginSignIn(credentials: Credentials, signal: AbortSignal): Promise<SignIn> {
	const client = await credentials.oauthClient();
	const { challenge } = credentials;
	const discovery = await discover(client, challenge, signal);
	const holder = { draft: await firstDraft(client, discovery, challenge?.error === "insufficient_scope") };
	const settings = {
		...client.settings,
		scope: scopeFor(client, discovery, challenge),
		callbackUrl: await callbackUrlFor(client, discovery),
	};
	const options = { ...client, settings, store: draftStore(holder), challenge, signal };
	const { callback, redirectUrl } = await listenForLoopbackSignIn(options);
	try {
		const { clientMetadataUrl } = client.settings;
		if (clientMetadataUrl && discovery.authorizationServerMetadata?.client_id_metadata_document_supported) {
			holder.draft.clientInformation = { client_id: clientMetadataUrl, redirect_uris: [redirectUrl] };
		}
		const authorization = await startMcpSignIn({ ...options, redirectUrl, fetch: registeringLeniently(discovery) });
		if (authorization.kind !== "redirect") throw new Error("the authorization server gave no page to open");
		const pending = { draft: holder.draft, redirectUrl, authorization };
		await pruneFolder(statePath("mcp-sign-ins"), KEEP_PENDING_MS);
		await pendingFile(client).write({ pending });
		const finished = waitForLoopbackSignIn({ callback, authorization, signal })
			.then((response) => finish(client, pending, response))
			.finally(() => callback.close());
		return { url: authorization.authorizationUrl, finished };
	} catch (error) {
		await callback.close();
		throw error;
	}
}

/** Takes the address that the browser ended on, or just its code. Returns false if no sign-in is waiting. */
export async function finishSignIn(credentials: Credentials, pasted: string): Promise<boolean> {
	const client = await credentials.oauthClient();
	const { pending } = pendingFile(client).read();
	if (!pending) return false;
	const { authorization, draft } = pending;
	const isAddress = /^https?:|[?&]code=/.test(pasted);
	if (!isAddress && draft.discovery?.authorizationServerMetadata?.authorization_response_iss_parameter_supported) {
		throw new Error("this server needs the whole address from the browser, not just the code");
	}
	const code = pasted.replace(/%([0-9a-f]{2})/gi, decodeURIComponent);
	const response = isAddress ? responseFromRedirectUrl(pasted, authorization) : { code, state: authorization.state };
	await finish(client, pending, response);
	return true;
}
