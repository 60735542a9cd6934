/** The form as a component in the editor's place. */
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Component, Focusable, KeybindingsManager, TUI, TuiMouseEvent } from "@earendil-works/pi-tui";
import { dockRows, drawOnceMounted, editorHasFocus } from "../../pi/dock.ts";
import type { Style } from "../../ui/frame.ts";
import type { Ending } from "../answers.ts";
import { Form } from "../form.ts";
import type { Showing } from "../queue.ts";
import { Content } from "./content.ts";
import { Keys } from "./keys.ts";
import { Layout } from "./layout.ts";

export async function showForm(ui: ExtensionUIContext, showing: Showing): Promise<Ending> {
	const { signal, asker, label } = showing;
	const form = new Form(showing.sheet);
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
			showing.redraw = () => tui.requestRender();
			// Keys that the user meant for their message, or for another screen, must not answer the form.
			if (!showing.followsForm && (draft.trim() || !editorHasFocus(tui))) form.editing = "draft";
			const screen = new Screen(form, tui, theme, bindings, showing);
			screen.onEnd = end;
			screen.onExpand = () => ui.setToolsExpanded(!ui.getToolsExpanded());
			// When it reloads extensions, Pi drops the component without ending `custom`.
			screen.dispose = () => ended.resolve("interrupted");
			drawOnceMounted(tui);
			return screen;
		},
		{ blocked: { kind: "question", message: asker ? `${asker} asks: ${label}` : label } },
	).catch(ended.reject);
	return ended.promise;
}

class Screen implements Component, Focusable {
	focused = false;
	onEnd?: (ending: Ending) => void;
	onExpand?: () => void;
	dispose?: () => void;
	private readonly form: Form;
	private readonly tui: TUI;
	private readonly bindings: KeybindingsManager;
	private readonly keys: Keys;
	private readonly content: Content;
	private readonly layout: Layout;

	constructor(
		form: Form,
		tui: TUI,
		style: Style,
		bindings: KeybindingsManager,
		by: Pick<Showing, "asker" | "waiting">,
	) {
		this.form = form;
		this.tui = tui;
		this.bindings = bindings;
		this.keys = new Keys(form, tui, style, bindings);
		this.content = new Content(form, style, (width) => this.keys.editor.render(width));
		this.layout = new Layout(form, style, this.content, by);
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
		this.act(() => {
			if (this.bindings.matches(data, "app.tools.expand")) this.onExpand?.();
			else if (this.form.folded) this.form.folded = false;
			else if (this.bindings.matches(data, "tui.select.pageUp")) this.layout.page(-1);
			else if (this.bindings.matches(data, "tui.select.pageDown")) this.layout.page(1);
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
		if (this.form.ending) this.onEnd?.(this.form.ending);
		else this.tui.requestRender();
	}
}
