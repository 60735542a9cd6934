/** Runs a page's scripts in the user's browser, and gives the HTML that they built. */
import { setTimeout as sleep } from "node:timers/promises";
import { serialQueue } from "../../core/serial.ts";
import { withDeadline } from "../http/deadline.ts";
import type { DevTools } from "./devtools.ts";
import { withBrowser } from "./launch.ts";
import { PageRequests, type Relay } from "./requests.ts";

const POLL_MS = 100;
/** A page is done when its text and its requests have both rested for this long. */
const QUIET_MS = 500;
/** One that shows next to nothing, or says that it is loading, gets this long. One that keeps polling gets twice that. */
const PATIENCE_MS = 3000;
const LITTLE_TEXT_CHARS = 200;
/** The time past the deadline in which what the page shows must be handed over. */
const SNAPSHOT_MS = 3000;
/** How much text there is, shadow trees included, or -1 while the page still loads. */
const TEXT_LENGTH = `(function lengthIn(root) {
	if (document.readyState !== "complete" || !root) return -1;
	let length = 0;
	for (const child of root.children) length += child.checkVisibility() ? (child.innerText?.length ?? 0) : 0;
	for (const { shadowRoot } of root.querySelectorAll("*")) if (shadowRoot) length += lengthIn(shadowRoot);
	return length;
})(document.documentElement)`;
/** 1 if part of the page says that it is not there yet. */
const SAYS_LOADING = `Number(
	/^[ \\t]*loading[.… ]*$/im.test(document.body?.innerText) || document.querySelector('[aria-busy="true"]') !== null
)`;

/** A browser takes hundreds of megabytes. */
const oneAtATime = serialQueue();

interface RenderJob {
	executable: string;
	url: URL;
	relay: Relay;
	/** Counted from when the browser has started. */
	timeoutMs: number;
	/** The most HTML that is taken. */
	maxChars: number;
	signal: AbortSignal;
}

interface Rendered {
	/** Where the page ended up. */
	url: URL;
	status: number;
	html: string;
	/** False if it was still loading or changing at the deadline. */
	settled: boolean;
	/** Why requests failed, once for each host. */
	failures: string[];
	/** It tried to open a WebSocket, which no page can. */
	usesWebSocket: boolean;
}

type Tab = <Result>(method: string, params?: object) => Promise<Result>;

export function renderPage(job: RenderJob): Promise<Rendered> {
	const { executable, timeoutMs, signal } = job;
	// The error names the user's own limit, and comes once the time for the snapshot has passed too.
	const deadline = { ms: timeoutMs, spentMs: -SNAPSHOT_MS, option: "web.fetch.timeoutMs", signal };
	return oneAtATime(() =>
		withBrowser(executable, signal, (devTools) => withDeadline(deadline, (stop) => visit(devTools, job, stop))),
	);
}

async function visit(devTools: DevTools, job: RenderJob, signal: AbortSignal): Promise<Rendered> {
	const endsAt = performance.now() + job.timeoutMs;
	const requests = new PageRequests(devTools, job.relay, signal);
	await requests.intercept();
	const tab = await openTab(devTools);
	let usesWebSocket = false;
	devTools.on("Network.webSocketCreated", () => {
		usesWebSocket = true;
	});
	await tab("Network.enable");
	await tab("Page.navigate", { url: job.url.href });
	const settled = await settle(tab, requests, endsAt, signal);
	const failures = [...requests.failures.values()];

	// From here on the page holds still, so that what is measured is what is taken.
	await tab("Emulation.setScriptExecutionDisabled", { value: true });
	const { root } = await tab<{ root: { nodeId: number; documentURL: string } }>("DOM.getDocument", { depth: 0 });
	const url = new URL(root.documentURL);
	if (!/^https?:$/.test(url.protocol)) throw new Error(["The page led to one that failed.", ...failures].join(" "));
	if ((await evaluate(tab, "document.documentElement.outerHTML.length")) > job.maxChars) {
		throw new Error("Too large: the page built more HTML than web.fetch.maxBytes allows.");
	}
	const wanted = { nodeId: root.nodeId, includeShadowDOM: true };
	const { outerHTML } = await tab<{ outerHTML: string }>("DOM.getOuterHTML", wanted);
	return { url, status: requests.status, html: outerHTML, settled, failures, usesWebSocket };
}

/** A private tab, which keeps nothing on disk, downloads nothing and dismisses dialogs. */
async function openTab(devTools: DevTools): Promise<Tab> {
	const context = await devTools.send<{ browserContextId: string }>("Target.createBrowserContext");
	await devTools.send("Browser.setDownloadBehavior", { ...context, behavior: "deny" });
	const blank = { ...context, url: "about:blank", width: 1280, height: 2000 };
	const target = await devTools.send<{ targetId: string }>("Target.createTarget", blank);
	const { sessionId } = await devTools.send<{ sessionId: string }>("Target.attachToTarget", {
		...target,
		flatten: true,
	});
	const tab: Tab = (method, params) => devTools.send(method, params, sessionId);
	devTools.on("Inspector.targetCrashed", () => devTools.fail(new Error("The page crashed the browser's tab.")));
	devTools.on("Page.javascriptDialogOpening", () => {
		tab("Page.handleJavaScriptDialog", { accept: false }).catch(() => {});
	});
	await tab("Page.enable");
	return tab;
}

/** Waits until the page is done, and returns whether that was before `endsAt`. */
async function settle(tab: Tab, requests: PageRequests, endsAt: number, signal: AbortSignal): Promise<boolean> {
	let length = -1;
	let changedAt = performance.now();
	while (performance.now() < endsAt) {
		await sleep(POLL_MS, undefined, { signal });
		const before = length;
		length = await evaluate(tab, TEXT_LENGTH);
		const now = performance.now();
		if (length !== before) changedAt = now;
		if (length < 0 || requests.busy) continue;
		const unchangedMs = now - changedAt;
		const quietMs = Math.min(unchangedMs, now - requests.lastActivity);
		if (quietMs >= PATIENCE_MS) return true;
		if (length <= LITTLE_TEXT_CHARS) continue;
		if (unchangedMs >= 2 * PATIENCE_MS) return true;
		if (quietMs >= QUIET_MS && (await evaluate(tab, SAYS_LOADING)) === 0) return true;
	}
	return false;
}

/** The number that `expression` gives in the page, or -1 if the page is just being replaced. */
async function evaluate(tab: Tab, expression: string): Promise<number> {
	try {
		const { result } = await tab<{ result: { value?: unknown } }>("Runtime.evaluate", { expression });
		return typeof result.value === "number" ? result.value : -1;
	} catch (error) {
		if (/context|navigated/i.test((error as Error).message)) return -1;
		throw error;
	}
}
