/** Runs a browser that has a throwaway profile and no way to the network, and leaves nothing of it behind. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { abortable } from "../../core/abortable.ts";
import { pruneFolder, writeAtomic } from "../../core/files.ts";
import { isSecretName, isSecretValue } from "../../core/secrets.ts";
import { safeLine } from "../../core/text.ts";
import { DevTools } from "./devtools.ts";

const PROFILE_PREFIX = "pi-essentials-browser-";
const ORPHAN_PROFILE_MS = 60 * 60 * 1000;
const START_LIMIT = { ms: 30_000, message: "The browser did not start in 30 s." };
const EXIT_LIMIT = { ms: 2000, message: "The browser did not exit." };
const FLAGS = [
	"--headless",
	// The browser exits when this pipe closes, and so also when Pi is killed.
	"--remote-debugging-pipe",
	// Two locks, as a company's policy can replace the proxy: no host is exempt from it, and no name or address resolves.
	"--proxy-bypass-list=<-loopback>",
	// The older ~NOTFOUND is taken for a name, and looking it up probes the route to Google's DNS.
	"--host-resolver-rules=MAP * ^NOTFOUND",
	"--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	"--webrtc-ip-handling-policy=disable_non_proxied_udp",
	"--disable-quic",
	// The first three would put a warning in place of an http page. The others search the local network.
	"--disable-features=HttpsUpgrades,HttpsFirstModeIncognito,HttpsFirstBalancedModeAutoEnable,MediaRouter,WebRtcHideLocalIpsWithMdns",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-crash-reporter",
	"--disable-extensions",
	"--disable-sync",
	"--no-first-run",
	"--no-startup-window",
	"--mute-audio",
	// Else it asks for the user's keyring.
	"--password-store=basic",
	"--use-mock-keychain",
];
/** Else a page could start the user's mail program, with a `mailto:` link that nobody clicked. */
const PREFERENCES = {
	policy: { url_blocklist: ["*"], url_allowlist: ["http://*", "https://*", "about:*", "blob:*", "data:*"] },
};

export async function withBrowser<T>(
	executable: string,
	signal: AbortSignal,
	work: (devTools: DevTools) => Promise<T>,
): Promise<T> {
	signal.throwIfAborted();
	// A Pi that was killed could not remove its profile.
	await pruneFolder(tmpdir(), ORPHAN_PROFILE_MS, PROFILE_PREFIX);
	const profile = await mkdtemp(join(tmpdir(), PROFILE_PREFIX));
	// A page's requests are answered over the pipe. The rest, such as the browser's calls to its maker, are sent here.
	const refusingProxy = createServer((socket) => socket.destroy());
	let browser: ChildProcess | undefined;
	try {
		await writeAtomic(join(profile, "Default", "Preferences"), JSON.stringify(PREFERENCES));
		await once(refusingProxy.listen(0, "127.0.0.1"), "listening");
		browser = start(executable, profile, (refusingProxy.address() as AddressInfo).port);
		const devTools = connect(browser);
		await abortable(devTools.send("Browser.getVersion"), signal, START_LIMIT);
		return await abortable(work(devTools), signal);
	} finally {
		if (browser) await stop(browser);
		refusingProxy.close();
		// A scanner can hold a file on Windows. That is no reason to lose the page.
		await rm(profile, { recursive: true, force: true, maxRetries: 5 }).catch(() => {});
	}
}

function start(executable: string, profile: string, proxyPort: number): ChildProcess {
	const flags = [...FLAGS, `--user-data-dir=${profile}`, `--proxy-server=127.0.0.1:${proxyPort}`];
	// Its sandbox refuses to run as root.
	if (process.getuid?.() === 0) flags.push("--no-sandbox");
	const variables = Object.entries(process.env);
	const withoutSecrets = variables.filter(([name, value = ""]) => !isSecretName(name) && !isSecretValue(value));
	// Whatever the profile, crash reports, caches and certificates would go to these folders.
	const folders = { XDG_CONFIG_HOME: profile, XDG_CACHE_HOME: profile, XDG_DATA_HOME: profile };
	return spawn(executable, flags, {
		env: { ...Object.fromEntries(withoutSecrets), ...folders },
		stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
		// A process group of its own, which can be killed whole.
		detached: process.platform !== "win32",
		windowsHide: true,
	});
}

function connect(browser: ChildProcess): DevTools {
	const devTools = new DevTools(browser.stdio[3] as Writable, browser.stdio[4] as Readable);
	let log = "";
	browser.stderr?.on("data", (chunk) => {
		log = (log + chunk).slice(-4000);
	});
	browser.on("error", (error) => devTools.fail(new Error(`The browser could not be started: ${error.message}.`)));
	browser.on("exit", (code, signal) => {
		const cause = /FATAL[^\]]*\](.*)/.exec(log)?.[1] ?? log.trim().split("\n").at(-1) ?? "";
		devTools.fail(new Error(`The browser ended (${signal ?? `code ${code}`}). ${safeLine(cause).slice(0, 300)}`));
	});
	return devTools;
}

/** Lets the browser clear up after itself, then kills what is left of it. */
async function stop(browser: ChildProcess): Promise<void> {
	if (browser.pid === undefined) return;
	const isRunning = browser.exitCode === null && browser.signalCode === null;
	const exited = isRunning ? once(browser, "exit") : Promise.resolve([]);
	browser.stdio[3]?.destroy();
	await abortable(exited, undefined, EXIT_LIMIT).catch(() => browser.kill("SIGKILL"));
	try {
		process.kill(-browser.pid, "SIGKILL");
	} catch {
		// The group is gone already. Windows has none, and ends the helpers with the browser.
	}
	await exited;
	for (const stream of browser.stdio) stream?.destroy();
}
