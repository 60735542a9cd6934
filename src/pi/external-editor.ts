/**
 * Opens text in the user's external editor, as Pi does. Pi exports this only as a private method of its editor dialog,
 * which is therefore made here and never shown.
 */
import { stripVTControlCharacters } from "node:util";
import { ExtensionEditorComponent, type KeybindingsManager } from "@earendil-works/pi-coding-agent";
import type { Editor, Text, TUI } from "@earendil-works/pi-tui";

const ONE_LINE_WIDTH = 1000;

interface EditorDialog {
	editor: Editor;
	externalEditorStatus: Text;
	handleOpenExternalEditor(): Promise<void>;
}

/** Resolves to the edited text, or rejects with why the editor failed. `command` is Pi's `externalEditor` setting. */
export async function editExternally(
	tui: TUI,
	keys: KeybindingsManager,
	text: string,
	command?: string,
): Promise<string> {
	const ignore = (): void => {};
	const component = new ExtensionEditorComponent(tui, keys, "", text, ignore, ignore, undefined, command?.trim());
	const dialog = component as unknown as Partial<EditorDialog>;
	if (!dialog.handleOpenExternalEditor || !dialog.editor || !dialog.externalEditorStatus) {
		throw new Error("This Pi's external editor cannot be reached. Update pi-essentials.");
	}
	await dialog.handleOpenExternalEditor();
	const failure = stripVTControlCharacters(dialog.externalEditorStatus.render(ONE_LINE_WIDTH).join(" ")).trim();
	if (failure) throw new Error(failure);
	return dialog.editor.getExpandedText();
}
