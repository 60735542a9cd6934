import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hyperlink } from "@earendil-works/pi-tui";

/** `url` comes from `URL`, which has escaped its control characters. */
export function showSignInAddress(ctx: ExtensionContext, server: string, url: string): void {
	// The terminal wraps a long address, and only a link survives that.
	const address = ctx.mode === "tui" ? hyperlink(url, url) : url;
	ctx.ui.notify(`Sign in to ${server} in your browser. If it did not open, go to:\n${address}`, "info");
}
