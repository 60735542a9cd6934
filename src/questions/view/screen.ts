/** The form as a component in the editor's place. */
import type { ExtensionUIContext, KeybindingsManager } from "@earendil-works/pi-coding-agent";
import type { Component, Focusable, TUI, TuiMouseEvent } from "@earendil-works/pi-tui";
import { errorMessage, safeLine } from "../../core/text.ts";
import { dockRows, editorHasFocus } from "../../pi/dock.ts";
import { editExternally } from "../../pi/external-editor.ts";
import type { Style } from "../../ui/frame.ts";
import type { Ending } from "../answers.ts";
import type { OpenForm } from "../ask.ts";
import { Form } from "../form.ts";
import { FormContent } from "./content.ts";
import { FormKeys, isText } from "./keys.ts";
import { FormLayout } from "./layout.ts";

/** Nobody reads a question in this time, so a key that comes sooner was meant for something else. */
export const UNREAD_MS = 500;

/** `externalEditor` is Pi's setting of that name. */
export async function showTerminalForm(
	ui: ExtensionUIContext,
	open: OpenForm,
	externalEditor?: string,
): Promise<Ending> {
	const { signal } = open;
	const form = new Form(open.sheet);
	const draft = ui.getEditorText();
	form.draft = draft;
	const ended = Promise.withResolvers<Ending>();
	let remove: (() => void) | undefined;

	function end(ending: Ending): void {
		signal.removeEventListener("abort", interrupt);
		ended.resolve(ending);
		if (!remove) return;
		remove();
		// Pi has just put back the draft as it was when the form opened.
		if (form.draft !== draft) ui.setEditorText(form.draft);
	}
	const interrupt = (): void => end("interrupted");
	signal.addEventListener("abort", interrupt);

	ui.custom<void>(
		(tui, theme, bindings, done) => {
			remove = done;
			// Keys that the user meant for their message, or for another screen, must not answer the form.
			if (!open.followsDialog && (draft.trim() || !editorHasFocus(tui))) form.editing = "draft";
			const screen = new FormScreen(form, tui, theme, bindings, open, {
				end,
				expandTools: () => ui.setToolsExpanded(!ui.getToolsExpanded()),
				editExternally: (text) => editExternally(tui, bindings, text, externalEditor),
			});
			// When it reloads extensions, Pi drops the component without ending `custom`.
			screen.dispose = () => ended.resolve("interrupted");
			const stopWatching = open.queue.watch(() => tui.requestRender());
			ended.promise.then(stopWatching, stopWatching);
			return screen;
		},
		{ blocked: { kind: "question", message: open.headline } },
	).catch(ended.reject);
	return ended.promise;
}

interface ScreenEffects {
	end(ending: Ending): void;
	expandTools(): void;
	editExternally(text: string): Promise<string>;
}

class FormScreen implements Component, Focusable {
	focused = false;
	dispose?: () => void;
	private readonly openedAt = performance.now();
	private readonly effects: ScreenEffects;
	private readonly form: Form;
	private readonly tui: TUI;
	private readonly bindings: KeybindingsManager;
	private readonly keys: FormKeys;
	private readonly content: FormContent;
	private readonly layout: FormLayout;

	constructor(
		form: Form,
		tui: TUI,
		style: Style,
		bindings: KeybindingsManager,
		open: OpenForm,
		effects: ScreenEffects,
	) {
		this.effects = effects;
		this.form = form;
		this.tui = tui;
		this.bindings = bindings;
		this.keys = new FormKeys(form, tui, style, bindings);
		this.content = new FormContent(form, style, (width) => this.keys.editor.render(width));
		this.layout = new FormLayout(form, style, this.content, open);
	}

	/** While everything fits, the page keys stay with the transcript. */
	get capturesViewportInput(): boolean {
		return this.layout.overflows;
	}

	render(width: number): string[] {
		return this.layout.render(width, dockRows(this, this.tui, width));
	}

	invalidate(): void {
		this.content.invalidate();
	}

	handleInput(data: string): void {
		if (performance.now() - this.openedAt < UNREAD_MS && !this.takesEarly(data)) return;
		this.act(() => {
			if (this.bindings.matches(data, "app.tools.expand")) this.effects.expandTools();
			else if (this.form.folded) this.form.folded = false;
			else if (this.bindings.matches(data, "tui.select.pageUp")) this.layout.page(-1);
			else if (this.bindings.matches(data, "tui.select.pageDown")) this.layout.page(1);
			else if (this.bindings.matches(data, "app.editor.external")) void this.openExternalEditor();
			else this.keys.handle(data);
		});
	}

	handleMouse({ type, button, x, y, wheelDelta = 0 }: TuiMouseEvent): { handled: true } | undefined {
		const { form, layout } = this;
		const { tab, row, pane } = layout.hit(x, y);
		const clicked = type === "click" && button === "left";
		if (form.folded) {
			if (!clicked) return undefined;
			form.folded = false;
		} else if (type === "wheel" && pane?.overflows) {
			if (pane !== layout.list) pane.scroll(wheelDelta);
			else if (!form.editing) this.act(() => form.moveTo(form.cursor + Math.sign(wheelDelta)));
		} else if (clicked && tab !== undefined) this.act(() => form.openTab(tab));
		else if (clicked && row !== undefined) this.act(() => this.click(row));
		else return undefined;
		return { handled: true };
	}

	/** Text that is typed as the form opens goes to the user's draft, and Enter and Esc are dropped. */
	private takesEarly(data: string): boolean {
		if (isText(data)) this.form.editing = "draft";
		const endings = ["tui.select.confirm", "tui.input.submit", "tui.select.cancel"] as const;
		return !endings.some((binding) => this.bindings.matches(data, binding));
	}

	/** Edits the open field; with none open, the answer on the Other row and the note on any other. */
	private async openExternalEditor(): Promise<void> {
		const { form } = this;
		if (!form.editing && form.onOther) form.editText();
		else if (!form.editing) form.editNote();
		if (!form.editing) return;
		try {
			this.keys.replaceText(await this.effects.editExternally(form.read()));
		} catch (error) {
			form.notice = safeLine(errorMessage(error));
		}
		this.tui.requestRender();
	}

	private click(row: number): void {
		const { form } = this;
		const item = form.reply?.item;
		const inEditor = row === form.cursor && form.editing !== undefined && form.editing !== "draft";
		// The first click on an option with a preview only shows it.
		if (row !== form.cursor && item?.choices[row]?.preview && !item.multi) form.moveTo(row);
		else if (!inEditor) form.pick(row);
	}

	private act(action: () => void): void {
		this.form.act(action);
		if (this.form.ending) this.effects.end(this.form.ending);
		else this.tui.requestRender();
	}
}
