/** What a server is given to know the user by, worked out from its entry each time that it starts. */
import { exec } from "node:child_process";
import { promisify } from "node:util";
import { getShellConfig } from "@earendil-works/pi-coding-agent";
import type { AuthProvider } from "@earendil-works/pi-mcp";
import type { OAuthChallenge } from "@earendil-works/pi-mcp/oauth";
import { isRecord } from "../../core/args.ts";
import { attempt } from "../../core/errors.ts";
import type { ServerEntry } from "../config/entry.ts";
import type { Server } from "../config/server.ts";
import { expandUrl, expandValue } from "../config/variables.ts";
import { createOAuthClient, isPrivateChannel, type OAuthClient, oauthProvider } from "./provider.ts";
import { Secrets } from "./secrets.ts";
import { TokenStore } from "./store.ts";

const COMMAND_TIMEOUT_MS = 10_000;

export function usesOAuth({ type, auth, headers = {} }: ServerEntry): boolean {
	const hasToken = Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
	return type !== "stdio" && (auth === "oauth" || (auth === undefined && !hasToken));
}

async function runCommand(command: string, cwd: string, name: string, signal?: AbortSignal): Promise<string> {
	try {
		// Pi runs such commands in its bash on Windows too. Without one, cmd.exe runs it.
		const shell = process.platform === "win32" ? attempt(() => getShellConfig().shell) : undefined;
		const running = promisify(exec)(command, { cwd, shell, signal, timeout: COMMAND_TIMEOUT_MS, windowsHide: true });
		running.child.stdin?.end();
		const output = (await running).stdout.trim();
		if (output) return output;
	} catch (error) {
		const { killed, code } = error as { killed?: boolean; code?: number };
		throw new Error(`the command for ${name} ${killed ? "took over 10 s" : `exited with ${code}`}`);
	}
	throw new Error(`the command for ${name} printed nothing`);
}

/** Looks up the user's key for one of Pi's model providers. */
export type ProviderKey = (provider: string) => Promise<string | undefined>;

export class Credentials {
	/** The server's last refusal, which says where to sign in and for what scope. */
	challenge: OAuthChallenge | undefined;
	readonly secrets = new Secrets();
	private readonly server: Server;
	private readonly providerKey: ProviderKey;
	private oauth: (AuthProvider & { settled?(): Promise<void> }) | undefined;

	constructor(server: Server, providerKey: ProviderKey) {
		this.server = server;
		this.providerKey = providerKey;
		const mentioned = new Set(JSON.stringify(server.entry).match(/(?<=\$|\$\{|env:)\w+/g));
		for (const [name, value = ""] of Object.entries(process.env)) {
			if (mentioned.has(name)) this.secrets.inspectIndirect(name, value);
			else if (server.entry.type === "stdio") this.secrets.inspectInherited(name, value);
		}
	}

	get url(): string {
		const address = expandUrl(this.server.entry.url ?? "", this.server.folder);
		if (!URL.canParse(address) || !/^https?:/i.test(address)) {
			throw new Error('"url" must start with http:// or https://');
		}
		this.secrets.inspect("", address);
		return address;
	}

	/** The values of `env`, `headers` or `oauth`, with variables filled in and `!command`s run. */
	async resolve(values: Record<string, string> = {}, signal?: AbortSignal): Promise<Record<string, string>> {
		const { folder } = this.server;
		const resolved: Record<string, string> = {};
		for (const [name, written] of Object.entries(values)) {
			const runs = written.startsWith("!");
			const value = runs ? await runCommand(written.slice(1), folder, name, signal) : expandValue(written, folder);
			if (runs) this.secrets.inspectIndirect(name, value);
			else this.secrets.inspect(name, value);
			resolved[name] = value;
		}
		return resolved;
	}

	async oauthClient(): Promise<OAuthClient> {
		const { name, entry } = this.server;
		const written = entry.oauth ?? {};
		const texts = Object.entries(written).filter((field): field is [string, string] => typeof field[1] === "string");
		const resolved = await this.resolve(Object.fromEntries(texts));
		return createOAuthClient(name, this.url, { ...written, ...resolved });
	}

	/** It runs no `!command` of the entry, so it also serves for a server that may not run. */
	tokenStore(): TokenStore {
		return new TokenStore(this.server.name, this.url);
	}

	async hasTokens(): Promise<boolean> {
		return Boolean((await this.tokenStore().load())?.tokens);
	}

	/** What supplies the bearer token, unless the headers do. */
	async provider(): Promise<AuthProvider | undefined> {
		const { entry } = this.server;
		let source: AuthProvider;
		if (isRecord(entry.auth)) {
			const { provider } = entry.auth;
			if (!isPrivateChannel(this.url)) throw new Error('"auth.provider" needs an https:// URL');
			source = { token: () => this.providerKey(provider) };
		} else if (usesOAuth(entry)) {
			source = oauthProvider(await this.oauthClient(), (challenge) => {
				this.challenge = challenge;
			});
			this.oauth = source;
		} else {
			return undefined;
		}
		const token = async (): Promise<string | undefined> => {
			const current = await source.token();
			this.secrets.add(current);
			return current;
		};
		return { ...source, token };
	}

	/** Resolves once a refresh under way is saved. It has used up the old token, so Pi must not exit before. */
	async settled(): Promise<void> {
		await this.oauth?.settled?.();
	}
}
