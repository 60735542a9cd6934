/** The lazy boundary of questions: it joins the asking to the form that suits the mode. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Dialogs } from "../ui/dialogs.ts";
import { Forms, type ShowForm } from "./ask.ts";
import { showRpcForm } from "./rpc-form.ts";
import { showTerminalForm } from "./view/screen.ts";

export { askAgain } from "./resume.ts";

export function createForms(pi: ExtensionAPI, dialogs: Dialogs, sessionEnd: AbortSignal): Forms {
	const show: ShowForm = (ctx, form) =>
		ctx.mode === "tui" ? showTerminalForm(ctx.ui, form, pi.getSettings().externalEditor) : showRpcForm(ctx.ui, form);
	return new Forms(pi.events, dialogs, show, sessionEnd);
}
