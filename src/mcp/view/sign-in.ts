import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { hyperlink } from "@earendil-works/pi-tui";
import type { Dialogs } from "../../ui/dialogs.ts";
import type { SignInDialog } from "../servers/sign-ins.ts";

/** Undefined without a user to show it to. */
export function signInDialog(ctx: ExtensionContext, dialogs: Dialogs): SignInDialog | undefined {
	if (!ctx.hasUI) return undefined;
	return (server, url, signal) => {
		// The terminal wraps a long address, and only a link survives that.
		const address = ctx.mode === "tui" ? hyperlink(url, url) : url;
		ctx.ui.notify(`Sign in to ${server} in your browser. If it did not open, go to:\n${address}`, "info");
		const title = `Waiting for the sign-in to ${server}. If the browser is on another machine, paste the address it ends on.`;
		return dialogs.input(ctx, title, { signal });
	};
}
