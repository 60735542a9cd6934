/** What Pi does not promise about its list of slash commands. */
import type { ExtensionAPI, ExtensionUIContext } from "@earendil-works/pi-coding-agent";

/** Who has registered the command, such as `builtin`. It is nobody while Pi loads extensions, as asking then throws. */
export function commandSource(pi: Pick<ExtensionAPI, "getCommands">, name: string): string | undefined {
	try {
		return pi.getCommands().find((command) => command.name === name)?.sourceInfo.source;
	} catch {
		return undefined;
	}
}

/** Has the editor complete commands that were registered late. Adding any provider makes Pi read them again. */
export function refreshCompletions(ui: ExtensionUIContext): void {
	ui.addAutocompleteProvider((provider) => provider);
}
