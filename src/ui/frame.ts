/** The pieces that make every panel and screen look alike. Outside text must pass `safeLine` before it gets here. */
import type { Theme } from "@earendil-works/pi-coding-agent";
import { truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";

/** The part of Pi's theme that views use, so that the same view can also give plain text. */
export type Style = Pick<Theme, "fg" | "bold" | "strikethrough">;

export const PLAIN: Style = { fg: (_color, text) => text, bold: (text) => text, strikethrough: (text) => text };

const RESET_TEXT_STYLE = "\x1b[22;23;24;27;29;39m";

export type Hint = readonly [key: string, action: string];

export function fit(line: string, width: number): string {
	const cut = truncateToWidth(line, Math.max(0, width), "…");
	if (cut === line) return line;
	// pi-tui resets every style around the ellipsis. Plain text must not carry that, and a card must keep its background.
	return cut.replaceAll("\x1b[0m", line.includes("\x1b") ? RESET_TEXT_STYLE : "");
}

/** `line`, cut or filled with spaces to exactly `width`. */
export function padded(line: string, width: number): string {
	const cut = visibleWidth(line) > width ? fit(line, width) : line;
	return cut + " ".repeat(Math.max(0, width - visibleWidth(cut)));
}

/** `left`, cut if need be, with `right` at the right edge. */
export function spread(left: string, right: string, width: number): string {
	const head = fit(left, width - visibleWidth(right) - 1);
	return fit(head + " ".repeat(Math.max(1, width - visibleWidth(head) - visibleWidth(right))) + right, width);
}

/** `── Title detail ────── right`. When room is short, `detail` is cut first. */
export function rule(style: Style, width: number, title = "", right = "", detail = ""): string {
	const line = (length: number): string => style.fg("borderMuted", "─".repeat(Math.max(0, length)));
	const tail = right ? ` ${right}` : "";
	const label = title ? `${line(2)} ${style.fg("accent", style.bold(title))}${detail ? ` ${detail}` : ""}` : "";
	const head = label ? `${fit(label, width - visibleWidth(tail) - 2)} ` : "";
	return fit(head + line(width - visibleWidth(head) - visibleWidth(tail)) + tail, width);
}

/** Key hints on one line. When room is short they drop from the end, but the last one, the way out, stays. */
export function hintLine(style: Style, width: number, hints: readonly Hint[]): string {
	const parts = hints.map(([key, action]) => `${style.fg("dim", key)} ${style.fg("muted", action)}`);
	const join = (): string => ` ${parts.join(style.fg("dim", " · "))}`;
	while (parts.length > 1 && visibleWidth(join()) > width) parts.splice(-2, 1);
	return fit(join(), width);
}

/** The first of `size` visible rows out of `total`: as near to `top` as keeps row `focus` in view. */
export function scrollTo(top: number, focus: number, size: number, total: number): number {
	return Math.max(0, Math.min(Math.max(top, focus - size + 1), focus, total - size));
}

/** Deals out `rows` one at a time, earlier parts first, so that a short part is whole and long ones split the rest. */
export function dealRows(wanted: readonly number[], rows: number): number[] {
	const shares = wanted.map(() => 0);
	let spare = rows;
	for (let round = 1; round <= rows; round++) {
		for (const [index, wants] of wanted.entries()) {
			if (wants < round || spare === 0) continue;
			shares[index] = round;
			spare--;
		}
	}
	return shares;
}
