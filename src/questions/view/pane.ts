import { CURSOR_MARKER } from "@earendil-works/pi-tui";
import { padded, type Style, scrollTo } from "../../ui/frame.ts";

/** A window on lines that may not fit. */
export class Pane {
	top = 0;
	size = 0;
	total = 0;

	get overflows(): boolean {
		return this.size > 0 && this.total > this.size;
	}

	/** Returns whether it moved. */
	scroll(by: number): boolean {
		const before = this.top;
		this.top = Math.max(0, Math.min(this.top + by, this.total - this.size));
		return this.overflows && this.top !== before;
	}

	/** Exactly `size` lines of exactly `width`, with arrows in the last column where there is more. */
	draw(style: Style, lines: readonly string[], size: number, width: number): string[] {
		this.size = size;
		this.total = lines.length;
		const caret = lines.findIndex((line) => line.includes(CURSOR_MARKER));
		if (caret >= 0) this.top = scrollTo(this.top, caret, size, lines.length);
		this.scroll(0);
		return Array.from({ length: size }, (_, y) => {
			const above = y === 0 && this.top > 0;
			const below = y === size - 1 && this.top + size < lines.length;
			const arrow = arrowFor(above, below);
			return padded(lines[this.top + y] ?? "", width - 1) + (arrow ? style.fg("accent", arrow) : " ");
		});
	}
}

function arrowFor(above: boolean, below: boolean): string {
	if (above) return below ? "↕" : "↑";
	return below ? "↓" : "";
}
