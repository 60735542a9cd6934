/** Follows a server's announcements that its lists have changed. */
import { setTimeout as sleep } from "node:timers/promises";
import { type McpClient, STATELESS_PROTOCOL_VERSION } from "@earendil-works/pi-mcp";

const RELISTEN_DELAYS_MS = [1000, 5000, 30_000];
const HEALTHY_STREAM_MS = 60_000;
/** An announcement this soon after a listing may be an echo of it. */
const ECHO_MS = 2000;
const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 5 * 60_000;

/** The stateless revision sends changes only on a stream that we open, and open again when it ends. */
async function subscribe(client: McpClient, signal: AbortSignal, onChange: () => void): Promise<void> {
	const { tools, prompts } = client.serverCapabilities ?? {};
	const filter = { toolsListChanged: tools?.listChanged, promptsListChanged: prompts?.listChanged };
	if (!filter.toolsListChanged && !filter.promptsListChanged) return;
	for (let ends = 0; ends < RELISTEN_DELAYS_MS.length; ends++) {
		const openedAt = Date.now();
		const listen = async (): Promise<void> => {
			const { closed } = await client.listen(filter, { signal });
			if (ends > 0) onChange();
			await closed;
		};
		await Promise.allSettled([listen()]);
		if (Date.now() - openedAt > HEALTHY_STREAM_MS) ends = 0;
		await sleep(RELISTEN_DELAYS_MS[ends], undefined, { signal, ref: false });
	}
}

/**
 * Calls `relist` for each change, ever later while changes keep coming: some servers announce one after each listing.
 * Returns a function that calls it at once if a change is waiting.
 */
export function followChanges(client: McpClient, signal: AbortSignal, relist: () => void): () => void {
	let backoffMs = 0;
	let listedAt = 0;
	let timer: NodeJS.Timeout | undefined;

	function listNow(): void {
		clearTimeout(timer);
		timer = undefined;
		listedAt = Date.now();
		if (!signal.aborted) relist();
	}

	function onChange(): void {
		if (timer) return;
		const isEcho = Date.now() - listedAt < ECHO_MS + backoffMs;
		backoffMs = isEcho ? Math.min(backoffMs * 2 || FIRST_BACKOFF_MS, MAX_BACKOFF_MS) : 0;
		if (backoffMs === 0) listNow();
		else timer = setTimeout(listNow, backoffMs).unref();
	}

	client.onNotification("notifications/tools/list_changed", onChange);
	client.onNotification("notifications/prompts/list_changed", onChange);
	// It rejects only when `signal` aborts.
	if (client.protocolVersion === STATELESS_PROTOCOL_VERSION) subscribe(client, signal, onChange).catch(() => {});
	return () => timer && listNow();
}
