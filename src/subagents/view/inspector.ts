/** The live inspector: the children on the left, the chosen one's conversation on the right. */
import type { ExtensionContext, KeybindingsManager } from "@earendil-works/pi-coding-agent";
import { type Component, Input, matchesKey, visibleWidth } from "@earendil-works/pi-tui";
import { summaryOf } from "../../core/errors.ts";
import { safeLine } from "../../core/text.ts";
import { dockRows } from "../../pi/dock.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import { fit, type Hint, hintLine, padded, rule, type Style, scrollTo } from "../../ui/frame.ts";
import type { Child } from "../children/child.ts";
import { CANCELLED_BY_USER } from "../children/run.ts";
import { labelOf } from "../jobs/labels.ts";
import { modelName } from "../jobs/models.ts";
import type { Controls } from "../supervisor/controls.ts";
import { herdrAvailable, openPane } from "./herdr.ts";
import { elapsed, hasWaitingPatch, statusCounts } from "./panel.ts";
import { formatSpend, mark } from "./summary.ts";
import { type Bookmark, Transcript } from "./transcript.ts";

const FRAME_ROWS = 3;
const MIN_ROWS = 3;
/** Below this width there is room for only the conversation. */
const TWO_COLUMNS = 60;
const MAX_LIST_COLUMNS = 40;

interface InspectorParts extends Controls {
	dialogs: Pick<Dialogs, "waiting">;
	style: Style;
	keybindings: Pick<KeybindingsManager, "matches">;
	/** The rows that the inspector may fill. */
	room(inspector: Component, width: number): number;
	redraw(): void;
	/** With a child, to go on to its patch. */
	close(apply?: Child): void;
}

interface Action {
	key: "s" | "b" | "r" | "x" | "a" | "h" | "e";
	label: string;
	run(): unknown;
}

class Inspector implements Component {
	readonly capturesViewportInput = true;
	private readonly parts: InspectorParts;
	private child: Child;
	private top = 0;
	private rows = MIN_ROWS;
	private bookmark: Bookmark | undefined;
	private expanded = false;
	private transcript: Transcript | undefined;
	/** The message that is being typed. */
	private input: Input | undefined;
	private notice = "";

	constructor(parts: InspectorParts, child: Child) {
		this.parts = parts;
		this.child = child;
	}

	/** Pi sends no event for a dialog that opens over another, but it does take the focus away. */
	set focused(focused: boolean) {
		this.parts.fleet.setDialogOpen(!focused);
	}

	render(width: number): string[] {
		const { style, fleet } = this.parts;
		const { children } = fleet;
		this.rows = Math.max(MIN_ROWS, this.parts.room(this, width) - FRAME_ROWS);
		const longest = Math.max(...children.map(({ id, job }) => visibleWidth(`❯ ▶ ${id} ${labelOf(job)}`)));
		const hasList = width >= TWO_COLUMNS && children.length > 1;
		const listWidth = hasList ? Math.min(longest, MAX_LIST_COLUMNS, Math.floor(width / 3)) : 0;
		const detailWidth = Math.max(2, width - (listWidth ? listWidth + 3 : 1));
		if (this.transcript?.width !== detailWidth) this.transcript = new Transcript(style, detailWidth, this.expanded);
		const detail = [
			this.heading(detailWidth, hasList),
			...this.transcript.lines(this.child, this.rows - 1, this.bookmark),
		];
		const list = listWidth ? this.list(listWidth) : [];
		const body = Array.from({ length: this.rows }, (_, row) => {
			const left = listWidth ? `${list[row] ?? " ".repeat(listWidth)} ${style.fg("borderMuted", "│")}` : "";
			return `${left} ${detail[row] ?? ""}`;
		});
		return [this.topRule(width), ...body, this.bottomLine(width), this.bottomRule(width, hasList)];
	}

	handleInput(data: string): void {
		const pressed = (name: "cancel" | "up" | "down" | "pageUp" | "pageDown"): boolean =>
			this.parts.keybindings.matches(data, `tui.select.${name}`);
		const action = this.actions().find(({ key }) => matchesKey(data, key));
		this.notice = "";
		if (this.input) this.input.handleInput(data);
		else if (action) void this.attempt(action.run);
		else if (this.parts.keybindings.matches(data, "app.tools.expand")) this.toggleExpanded();
		else if (pressed("cancel") || matchesKey(data, "q")) this.parts.close();
		else if (pressed("up") || matchesKey(data, "k")) this.choose(-1);
		else if (pressed("down") || matchesKey(data, "j")) this.choose(1);
		else if (pressed("pageUp")) this.scroll(2 - this.rows);
		else if (pressed("pageDown")) this.scroll(this.rows - 2);
		else if (matchesKey(data, "home")) this.scroll(0, { message: 0, line: 0 });
		else if (matchesKey(data, "end")) this.bookmark = undefined;
		this.parts.redraw();
	}

	invalidate(): void {
		this.transcript = undefined;
	}

	private topRule(width: number): string {
		const { style, fleet, budget } = this.parts;
		const isNarrow = width < TWO_COLUMNS;
		const counts = statusCounts(fleet.children).slice(0, isNarrow ? 1 : undefined);
		const spawned = isNarrow ? "" : style.fg("dim", budget.summary);
		return rule(style, width, "Subagents", spawned, style.fg("muted", counts.join(" · ")));
	}

	private bottomRule(width: number, hasList: boolean): string {
		const { style, fleet, dialogs } = this.parts;
		if (dialogs.waiting > 0) return rule(style, width, "", style.fg("warning", "A question waits · esc"));
		const { children } = fleet;
		// Without the list, nothing else shows that there are other children.
		const arrows = !hasList && children.length > 1 ? "↑↓ " : "";
		const place = `${arrows}${children.indexOf(this.child) + 1}/${children.length}`;
		const position = this.bookmark ? `scrolled · ${place}` : place;
		return rule(style, width, "", style.fg("dim", this.input ? "enter send · esc back" : position));
	}

	private list(width: number): string[] {
		const { style, fleet } = this.parts;
		const { children } = fleet;
		this.top = scrollTo(this.top, children.indexOf(this.child), this.rows, children.length);
		return children.slice(this.top, this.top + this.rows).map((child) => {
			const name = `${child === this.child ? style.fg("accent", "❯") : " "} ${mark(child.run.status, style)} ${child.id}`;
			return padded(`${name} ${style.fg("muted", labelOf(child.job))}`, width);
		});
	}

	private heading(width: number, hasList: boolean): string {
		const { style } = this.parts;
		const { id, run, job, tokens, cost, parent } = this.child;
		const facts = [
			run.status,
			...elapsed(this.child),
			...formatSpend(tokens, cost, ""),
			safeLine(modelName(job.model)),
		];
		if (parent) facts.push(`for ${parent.id}`);
		const label = hasList ? "" : ` ${fit(labelOf(job), Math.floor(width / 3))}`;
		return fit(`${style.bold(id)}${label} ${style.fg("dim", facts.join(" · "))}`, width);
	}

	private bottomLine(width: number): string {
		const { style } = this.parts;
		if (this.input) {
			const label = ` ${this.child.run.active ? "Steer" : "Resume"} `;
			return fit(style.fg("accent", label) + this.input.render(Math.max(4, width - label.length))[0], width);
		}
		if (this.notice) return fit(` ${style.fg("warning", safeLine(this.notice))}`, width);
		const hints = this.actions().map(({ key, label }): Hint => [key, label]);
		return hintLine(style, width, [...hints, ["↑↓", "child"], ["pgup/pgdn", "scroll"], ["esc", "close"]]);
	}

	private actions(): Action[] {
		const { child } = this;
		const { fleet, limits, holdsUpParent, sendToBackground, close } = this.parts;
		const { active, lane } = child.run;
		const actions: (Action | false)[] = [
			active && { key: "s", label: "steer", run: () => this.compose() },
			active && { key: "x", label: "cancel", run: () => fleet.cancel([child], CANCELLED_BY_USER) },
			holdsUpParent(child) && { key: "b", label: "background", run: () => sendToBackground(child) },
			!lane && { key: "r", label: "resume", run: () => this.compose() },
			hasWaitingPatch(child) && { key: "a", label: "apply", run: () => close(child) },
			{ key: "e", label: this.expanded ? "collapse" : "expand", run: () => this.toggleExpanded() },
			herdrAvailable(limits()) && { key: "h", label: "pane", run: () => openPane(child, fleet, limits()) },
		];
		return actions.filter((action) => action !== false);
	}

	private compose(): void {
		const { child } = this;
		const input = new Input();
		input.focused = true;
		input.onEscape = () => {
			this.input = undefined;
		};
		input.onSubmit = (text) => {
			this.input = undefined;
			this.bookmark = undefined;
			// A child that did not finish needs no message to go on.
			if (!text.trim() && (child.run.active || child.run.status === "done")) return;
			// It may have ended while the user typed.
			void this.attempt(() =>
				child.run.active ? child.steer(text) : this.parts.resumeInBackground(child, text.trim()),
			);
		};
		this.input = input;
	}

	private async attempt(work: () => unknown): Promise<void> {
		try {
			await work();
		} catch (error) {
			this.notice = summaryOf(error);
			this.parts.redraw();
		}
	}

	private toggleExpanded(): void {
		const { transcript, bookmark } = this;
		this.expanded = !this.expanded;
		this.transcript = transcript && new Transcript(this.parts.style, transcript.width, this.expanded);
		// The same message stays in view, though its lines are others.
		if (bookmark) this.scroll(0, { message: bookmark.message + 1, line: 0 });
	}

	private choose(step: number): void {
		const { children } = this.parts.fleet;
		this.child = children[children.indexOf(this.child) + step] ?? this.child;
		this.bookmark = undefined;
	}

	private scroll(by: number, from = this.bookmark): void {
		this.bookmark = this.transcript?.scroll(this.child, this.rows - 1, by, from);
	}
}

/** Shows the inspector until the user leaves it or the session ends. Resolves to the child whose patch they chose. */
export async function showInspector(
	ctx: ExtensionContext,
	given: Controls & { dialogs: Dialogs },
	chosen?: Child,
): Promise<Child | undefined> {
	const { fleet, dialogs } = given;
	const first = chosen ?? fleet.active[0] ?? fleet.children.find(hasWaitingPatch) ?? fleet.children.at(-1);
	if (!first) return undefined;
	return dialogs.inTurn(ctx, {}, ({ signal }) =>
		ctx.ui.custom<Child | undefined>((tui, style, keybindings, close) => {
			const redraw = (): void => tui.requestRender();
			const leave = (): void => close(undefined);
			const unwatch = fleet.watch(redraw);
			signal.addEventListener("abort", leave);
			const room = (inspector: Component, width: number): number => dockRows(inspector, tui, width);
			const parts = { ...given, style, keybindings, redraw, close, room };
			return Object.assign(new Inspector(parts, first), {
				dispose() {
					unwatch();
					signal.removeEventListener("abort", leave);
				},
			});
		}),
	);
}
