/** This package and the extensions that it replaces, each installed outside the checkout as Pi would install it. */
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { npm } from "../test/harness/npm.ts";
import { pack } from "../test/harness/pack.ts";
import type { SandboxOptions } from "../test/harness/sandbox.ts";
import type { Site } from "./site.ts";

const PEERS = {
	"pi-mcp-adapter": "2.36.0",
	"pi-web-access": "0.48.0",
	"pi-subagents": "0.88.1",
	"@juicesharp/rpiv-todo": "2.11.0",
	"@juicesharp/rpiv-ask-user-question": "2.11.0",
};
export const PEER_NAMES = Object.keys(PEERS);

function install(folder: string, dependencies: object): void {
	mkdirSync(folder, { recursive: true });
	writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies }));
	npm(folder, "install", "--legacy-peer-deps", "--ignore-scripts", "--prefer-offline");
}

/** The npm project that holds the five peers. It is kept between runs. */
export function peersFolder(): string {
	const folder = join(tmpdir(), `pi-essentials-peers-${Object.values(PEERS).join("-")}`);
	if (!existsSync(join(folder, "node_modules", ".package-lock.json"))) install(folder, PEERS);
	return folder;
}

let scratch: string | undefined;

/** The npm project that holds our tarball, packed once a run. */
export function ourFolder(): string {
	if (!scratch) {
		scratch = mkdtempSync(join(tmpdir(), "pi-essentials-bench-"));
		process.on("exit", () => rmSync(scratch, { recursive: true }));
		install(join(scratch, "npm"), { "pi-essentials": `file:${pack(join(scratch, "checkout"))}` });
	}
	return join(scratch, "npm");
}

/** pi-mcp-adapter's `settings` block. Its extra tools are off, which is its lightest setting. */
export const ADAPTER_SETTINGS = { scriptMode: false, namespaceProxyTools: false, jev: false };

/** The settings under which the peers need the least time, turns and tokens. */
const peerFiles = (site?: Site) => ({
	"~/.pi/agent/extensions/subagent/config.json": {
		asyncByDefault: false,
		toolActivation: "eager",
		toolDescriptionMode: "compact",
		// No benchmark needs these, and each costs it tokens.
		scheduledRuns: { enabled: false },
		missions: { enabled: false },
		disabledFeatures: [
			...["agent-management", "watchdog", "panes", "missions", "lane-management", "spawn-budget-grants", "preflight"],
			...[
				"lane-metadata",
				"usage-budgets",
				"tool-budgets",
				"control-overrides",
				"extension-bindings",
				"external-machines",
			],
		],
	},
	// No fallback is left to it, so it stays on loopback.
	"~/.pi/agent/web-search.json": {
		provider: "searxng",
		searxngBaseUrl: site?.url,
		webSearch: { allowedProviders: ["searxng"] },
		fetchRouting: { providers: ["http"], allowRemoteHostedProviders: false },
		fetchContent: { domainPolicy: { allow: ["127.0.0.1"] } },
		ssrf: { allowRanges: ["127.0.0.1/32"] },
		pdf: { provider: "unpdf", maxPages: 300 },
		fetch: { timeout: 120 },
		workflow: "none",
		toolActivation: "eager",
	},
});

/** A home with all of this package. It may search and read `site`. */
export function withUs(site?: Site, config: object = {}): SandboxOptions {
	const web = site && { allowedHosts: [site.host], search: { provider: "searxng", searxngUrl: site.url } };
	return { settings: { packages: [join(ourFolder(), "node_modules/pi-essentials")] }, config: { web, ...config } };
}

/** A home with these peers. It may search and read `site`. */
export function withPeers(names: string[], site?: Site): SandboxOptions {
	const packages = names.map((name) => join(peersFolder(), "node_modules", name));
	return { settings: { packages }, files: peerFiles(site) };
}
