/** A server's secrets: worked out from its entry when it starts, and kept out of everything that is shown. */
import { exec } from "node:child_process";
import { promisify } from "node:util";
import { getShellConfig } from "@earendil-works/pi-coding-agent";
import type { AuthProvider } from "@earendil-works/pi-mcp";
import type { OAuthChallenge } from "@earendil-works/pi-mcp/oauth";
import { isRecord } from "../../core/args.ts";
import { isSecretName } from "../../core/secrets.ts";
import { type Entry, expandValue, expandWord } from "../config/entry.ts";
import type { Server } from "../config/server.ts";
import { createOAuthClient, isPrivateChannel, type OAuthClient, oauthProvider } from "./provider.ts";

const COMMAND_TIMEOUT_MS = 10_000;
/** Hiding anything shorter would garble ordinary words. */
const MIN_SECRET_LENGTH = 8;

export function usesOAuth({ type, auth, headers = {} }: Entry): boolean {
	const hasToken = Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
	return type !== "stdio" && (auth === "oauth" || (auth === undefined && !hasToken));
}

async function runCommand(command: string, cwd: string, name: string, signal?: AbortSignal): Promise<string> {
	try {
		// Pi runs such commands in its bash on Windows too, where there is one.
		const shell = process.platform === "win32" ? windowsShell() : undefined;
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

function windowsShell(): string | undefined {
	try {
		return getShellConfig().shell;
	} catch {
		// Without bash, cmd.exe runs it.
		return undefined;
	}
}

interface CredentialSources {
	cwd: string;
	providerKey(provider: string): Promise<string | undefined>;
}

export class Credentials {
	/** The server's last refusal, which says where to sign in and for what scope. */
	challenge: OAuthChallenge | undefined;
	private readonly server: Server;
	private readonly sources: CredentialSources;
	private readonly secrets = new Set<string>();
	private oauth: (AuthProvider & { settled?(): Promise<void> }) | undefined;

	constructor(server: Server, sources: CredentialSources) {
		this.server = server;
		this.sources = sources;
	}

	get url(): string {
		const address = expandWord(this.server.entry.url ?? "", this.sources.cwd);
		if (!URL.canParse(address) || !/^https?:/i.test(address))
			throw new Error('"url" must start with http:// or https://');
		const { password, searchParams } = new URL(address);
		this.remember(password);
		for (const [name, value] of searchParams) this.rememberIfSecret(name, value);
		return address;
	}

	/** The values of `env`, `headers` or `oauth`, with variables filled in and `!command`s run. */
	async resolve(values: Record<string, string> = {}, signal?: AbortSignal): Promise<Record<string, string>> {
		const { cwd } = this.sources;
		const resolved: Record<string, string> = {};
		for (const [name, written] of Object.entries(values)) {
			const runs = written.startsWith("!");
			const value = runs ? await runCommand(written.slice(1), cwd, name, signal) : expandValue(written, cwd);
			this.rememberIfSecret(name, value);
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

	async hasTokens(): Promise<boolean> {
		const { store } = await this.oauthClient();
		return Boolean((await store.load())?.tokens);
	}

	/** What supplies the bearer token, unless the headers do. */
	async provider(): Promise<AuthProvider | undefined> {
		const { entry } = this.server;
		let source: AuthProvider;
		if (isRecord(entry.auth)) {
			const { provider } = entry.auth;
			if (!isPrivateChannel(this.url)) throw new Error('"auth.provider" needs an https:// URL');
			source = { token: () => this.sources.providerKey(provider) };
		} else if (usesOAuth(entry)) {
			source = oauthProvider(await this.oauthClient(), (challenge) => {
				this.challenge = challenge;
			});
			this.oauth = source;
		} else {
			return undefined;
		}
		return { ...source, token: async () => this.remember(await source.token()) };
	}

	/** A refresh that the server has answered has used up the old token, so the new one must be saved before Pi exits. */
	async settled(): Promise<void> {
		await this.oauth?.settled?.();
	}

	remember<Secret extends string | undefined>(secret: Secret): Secret {
		if (secret && secret.length >= MIN_SECRET_LENGTH) this.secrets.add(secret);
		return secret;
	}

	rememberIfSecret(name: string, value: string): void {
		this.remember(URL.parse(value)?.password);
		if (isSecretName(name)) this.remember(value.replace(/^(Bearer|Basic|Token) /i, ""));
	}

	redact(text: string): string {
		return [...this.secrets].reduce((hidden, secret) => hidden.replaceAll(secret, "[secret]"), text);
	}

	/** A result without the tokens that we sent over HTTP. A local server's are left: a file may rightly hold them. */
	redactResult<Result>(result: Result): Result {
		if (this.server.entry.type === "stdio" || this.secrets.size === 0) return result;
		return JSON.parse(JSON.stringify(result), (_key, value) =>
			typeof value === "string" ? this.redact(value) : value,
		);
	}
}
