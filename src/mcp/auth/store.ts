/** Where a sign-in is kept: in Pi's `mcp-auth.json` if `pi mcp login` made it, else the keyring, else a private file. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { McpOAuthServerStore, McpOAuthState } from "@earendil-works/pi-mcp/oauth";
import {
	displayPath,
	parseJsonc,
	readUserFile,
	Store,
	statePath,
	withFileLock,
	writeAtomic,
} from "../../core/files.ts";
import { lazy } from "../../core/lazy.ts";
import { errorMessage } from "../../core/text.ts";
import { serverId } from "../config/server.ts";

const loadKeyring = lazy(() => import("@napi-rs/keyring"));
/** Pi's own figure for its refresh lock, which we share. */
const REFRESH_LOCK_STALE_MS = 20_000;

type PiStates = Record<string, McpOAuthState | undefined>;

/** It also says which sign-ins are in the keyring, so that a server without one never makes the keyring prompt. */
const ourFile = () =>
	new Store(statePath("mcp-oauth.json"), 1, { servers: {} as Record<string, McpOAuthState | "keyring" | undefined> });
const piFile = (): string => join(getAgentDir(), "mcp-auth.json");
const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);

async function keyringEntry(key: string) {
	if (process.env.PI_ESSENTIALS_KEYRING === "off") throw new Error("PI_ESSENTIALS_KEYRING is off");
	const { AsyncEntry } = await loadKeyring();
	// Linux would fall back to the kernel's keyring, which forgets at a reboot.
	return new AsyncEntry("pi-essentials", shortHash(`${getAgentDir()}|${key}`), { linux: { store: "secret-service" } });
}

export async function describeStore(): Promise<string> {
	try {
		await (await keyringEntry("probe")).getSecret();
		return "system keyring";
	} catch (error) {
		return `${displayPath(ourFile().path)} (no keyring: ${errorMessage(error).split("\n", 1)[0]?.slice(0, 80)})`;
	}
}

/** Pi rewrites its file in place, so even reading takes its lock. `use` may edit the states. */
async function withPiStates<T>(use: (states: PiStates) => T): Promise<T> {
	if (!existsSync(piFile())) return use({});
	return withFileLock(piFile(), async () => {
		let states: PiStates;
		try {
			states = parseJsonc(readUserFile(piFile()) ?? "") as PiStates;
		} catch (error) {
			throw new Error(`Cannot read ${displayPath(piFile())}: ${errorMessage(error)}. Repair or delete it.`);
		}
		const before = JSON.stringify(states);
		const result = use(states);
		if (JSON.stringify(states) !== before) await writeAtomic(piFile(), `${JSON.stringify(states, null, 2)}\n`);
		return result;
	});
}

/** One server's sign-in. As in Pi, it belongs to a name and a URL together. */
export class TokenStore implements McpOAuthServerStore {
	/** Names the server in file names. */
	readonly id: string;
	private readonly key: string;
	/** Older Pi releases stored by URL alone. */
	private readonly legacyKey: string;
	/** Every request asks for the token. It is read again under the refresh lock, which a 401 or an expiry takes. */
	private known: Promise<McpOAuthState | undefined> | undefined;

	private inPiFile = false;

	constructor(name: string, url: string) {
		this.legacyKey = String(new URL(url));
		this.key = `mcp__${serverId(name)}|${this.legacyKey}`;
		this.id = shortHash(this.key);
	}

	load(): Promise<McpOAuthState | undefined> {
		this.known ??= this.read();
		return this.known;
	}

	async save(state: McpOAuthState): Promise<void> {
		// Reading finds out where the sign-in lives.
		await this.load();
		// If the disk refuses, this session at least keeps the only valid token.
		this.known = Promise.resolve(state);
		if (this.inPiFile) return withPiStates((states) => void Object.assign(states, { [this.key]: state }));
		const place = (await this.saveInKeyring(state)) ? "keyring" : state;
		if (place === "keyring" && ourFile().read().servers[this.key] === place) return;
		await ourFile().update(({ servers }) => {
			servers[this.key] = place;
		});
	}

	withRefreshLock<T>(work: () => Promise<T>): Promise<T> {
		const locked = (): Promise<T> => {
			this.known = undefined;
			return work();
		};
		return withFileLock(join(getAgentDir(), `mcp-auth-refresh-${this.id}`), locked, REFRESH_LOCK_STALE_MS);
	}

	/** Returns whether there was anything to remove. */
	remove(): Promise<boolean> {
		return this.withRefreshLock(async () => {
			const keys = [this.key, this.legacyKey];
			const fromPi = await withPiStates((states) => keys.filter((key) => key in states && delete states[key]));
			const ours = ourFile().read().servers[this.key];
			const forget = async () => (await keyringEntry(this.key)).deleteCredential();
			// Beside an entry in the file, the keyring holds at most an older one, and may not exist.
			if (ours) await (ours === "keyring" ? forget() : Promise.allSettled([forget()]));
			if (ours) await ourFile().update(({ servers }) => void delete servers[this.key]);
			return fromPi.length > 0 || Boolean(ours);
		});
	}

	private async read(): Promise<McpOAuthState | undefined> {
		const fromPi = await withPiStates((states) => {
			if (!states[this.key] && states[this.legacyKey]) {
				states[this.key] = states[this.legacyKey];
				delete states[this.legacyKey];
			}
			return states[this.key];
		});
		this.inPiFile = Boolean(fromPi?.tokens);
		if (this.inPiFile) return fromPi;
		const ours = ourFile().read().servers[this.key];
		if (ours !== "keyring") return ours;
		try {
			const secret = await (await keyringEntry(this.key)).getSecret();
			return secret ? JSON.parse(Buffer.from(secret).toString()) : undefined;
		} catch {
			// Locked, or out of reach as over SSH. The server then asks for a sign-in, which goes to the file.
			return undefined;
		}
	}

	private async saveInKeyring({ discovery, ...state }: McpOAuthState): Promise<boolean> {
		// Windows takes 2,560 bytes, and this part can be fetched again.
		const lean = { ...state, discovery: discovery && { ...discovery, authorizationServerMetadata: undefined } };
		try {
			await (await keyringEntry(this.key)).setSecret(Buffer.from(JSON.stringify(lean)));
			return true;
		} catch {
			// No keyring, or an entry too large for it: the file takes it.
			return false;
		}
	}
}
