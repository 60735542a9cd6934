/** Where a sign-in is kept: in Pi's `mcp-auth.json` if `pi mcp login` made it, else the keyring, else a private file. */
import { existsSync } from "node:fs";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { McpOAuthServerStore, McpOAuthState } from "@earendil-works/pi-mcp/oauth";
import { displayPath, parseJsonc, readUserFile, statePath, withFileLock, writeAtomic } from "../../core/files.ts";
import { lazy } from "../../core/lazy.ts";
import { Store } from "../../core/store.ts";
import { digest, errorMessage } from "../../core/text.ts";
import { type PiTokenPlace, piTokenPlace, REFRESH_LOCK_STALE_MS } from "../../pi/mcp-tokens.ts";
import { serverId } from "../config/server.ts";

const loadKeyring = lazy(() => import("@napi-rs/keyring"));

type PiStates = Record<string, McpOAuthState | undefined>;

/** It also says which sign-ins are in the keyring, so that a server without one never makes the keyring prompt. */
const ourFile = () =>
	new Store(statePath("mcp-oauth.json"), 1, { servers: {} as Record<string, McpOAuthState | "keyring" | undefined> });

async function keyringEntry(key: string) {
	if (process.env.PI_ESSENTIALS_KEYRING === "off") throw new Error("PI_ESSENTIALS_KEYRING is off");
	const { AsyncEntry } = await loadKeyring();
	// Linux would fall back to the kernel's keyring, which forgets at a reboot.
	return new AsyncEntry("pi-essentials", digest(`${getAgentDir()}|${key}`, 16), { linux: { store: "secret-service" } });
}

export async function describeStore(): Promise<string> {
	try {
		await (await keyringEntry("probe")).getSecret();
		return "system keyring";
	} catch (error) {
		return `${displayPath(ourFile().path)} (no keyring: ${errorMessage(error).split("\n", 1)[0]?.slice(0, 80)})`;
	}
}

/** Runs `use` on the sign-ins in Pi's file, under Pi's lock, and saves its edits. */
async function withPiStates<T>({ file }: PiTokenPlace, use: (states: PiStates) => T): Promise<T> {
	if (!existsSync(file)) return use({});
	return withFileLock(file, async () => {
		let states: PiStates;
		try {
			states = parseJsonc(readUserFile(file) ?? "") as PiStates;
		} catch (error) {
			throw new Error(`Cannot read ${displayPath(file)}: ${errorMessage(error)}. Repair or delete it.`);
		}
		const before = JSON.stringify(states);
		const result = use(states);
		if (JSON.stringify(states) !== before) await writeAtomic(file, `${JSON.stringify(states, null, 2)}\n`);
		return result;
	});
}

/** One server's sign-in. As in Pi, it belongs to a name and a URL together. */
export class TokenStore implements McpOAuthServerStore {
	/** Names the server in file names. */
	readonly id: string;
	private readonly key: string;
	private readonly piPlace: PiTokenPlace;
	/** Every request asks for the token. It is read again under the refresh lock, which a 401 or an expiry takes. */
	private known: Promise<McpOAuthState | undefined> | undefined;

	private inPiFile = false;

	constructor(name: string, url: string) {
		this.piPlace = piTokenPlace(serverId(name), url);
		this.key = this.piPlace.key;
		this.id = this.piPlace.id;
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
		if (this.inPiFile) return withPiStates(this.piPlace, (states) => void Object.assign(states, { [this.key]: state }));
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
		return withFileLock(this.piPlace.refreshLock, locked, REFRESH_LOCK_STALE_MS);
	}

	/** Returns whether there was anything to remove. */
	remove(): Promise<boolean> {
		return this.withRefreshLock(async () => {
			const wasInPi = await withPiStates(this.piPlace, (states) => {
				const stored = [this.key, this.piPlace.legacyKey].filter((key) => key in states);
				for (const key of stored) delete states[key];
				return stored.length > 0;
			});
			const ours = ourFile().read().servers[this.key];
			if (!ours) return wasInPi;
			try {
				await (await keyringEntry(this.key)).deleteCredential();
			} catch (error) {
				// Beside an entry in the file, the keyring holds at most an older one, and may not exist.
				if (ours === "keyring") throw error;
			}
			await ourFile().update(({ servers }) => void delete servers[this.key]);
			return true;
		});
	}

	private async read(): Promise<McpOAuthState | undefined> {
		const { key, legacyKey } = this.piPlace;
		const fromPi = await withPiStates(this.piPlace, (states) => {
			if (!states[key] && states[legacyKey]) {
				states[key] = states[legacyKey];
				delete states[legacyKey];
			}
			return states[key];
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
