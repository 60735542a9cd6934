/** The extensions that we replace, installed outside the package as Pi would install them. */
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { npm } from "../test/harness/npm.ts";

export const PEERS = {
	"pi-mcp-adapter": "2.36.0",
	"pi-web-access": "0.48.0",
	"pi-subagents": "0.88.1",
	"@juicesharp/rpiv-todo": "2.11.0",
	"@juicesharp/rpiv-ask-user-question": "2.11.0",
};
export const PEER_NAMES = Object.keys(PEERS) as (keyof typeof PEERS)[];
export const PEERS_DIR = join(tmpdir(), `pi-essentials-peers-${Object.values(PEERS).join("-")}`);

/** The folder of a peer, for a sandbox's `settings.packages`. The first call installs all five. */
export function peer(name: keyof typeof PEERS): string {
	if (!existsSync(join(PEERS_DIR, "node_modules", ".package-lock.json"))) {
		mkdirSync(PEERS_DIR, { recursive: true });
		writeFileSync(join(PEERS_DIR, "package.json"), JSON.stringify({ private: true, dependencies: PEERS }));
		npm(PEERS_DIR, "install", "--legacy-peer-deps", "--ignore-scripts");
	}
	return join(PEERS_DIR, "node_modules", name);
}

/** pi-mcp-adapter's `settings` block. Its extra tools are off, which is its lightest setting. */
export const ADAPTER_SETTINGS = { scriptMode: false, namespaceProxyTools: false, jev: false };

/** The settings under which the other peers answer a call soonest. */
export const peerFiles = (siteUrl?: string) => ({
	"~/.pi/agent/extensions/subagent/config.json": { asyncByDefault: false, toolActivation: "eager" },
	// No fallback is left to it, so it stays on loopback; and no review step or tool activation slows it.
	"~/.pi/agent/web-search.json": {
		provider: "searxng",
		searxngBaseUrl: siteUrl,
		webSearch: { allowedProviders: ["searxng"] },
		fetchRouting: { providers: ["http"], allowRemoteHostedProviders: false },
		ssrf: { allowRanges: ["127.0.0.1/32"] },
		pdf: { provider: "unpdf", maxPages: 300 },
		fetch: { timeout: 120 },
		workflow: "none",
		toolActivation: "eager",
	},
});
