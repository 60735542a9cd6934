import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { formatCount, formatDuration } from "../../src/core/text.ts";
import { fit, hintLine, PLAIN, rule, scrollTo, spread } from "../../src/ui/frame.ts";
import { shareRows } from "../../src/ui/panel.ts";
import { fc } from "../support.ts";

const text = fc.string({ unit: fc.constantFrom("a", " ", "漢", "🙂", "é"), maxLength: 60 });

test("frames fit any width", async () => {
	await fc.assert(
		fc.property(text, text, text, fc.integer({ min: 1, max: 120 }), (a, b, c, width) => {
			for (const line of [rule(PLAIN, width, a, b, c), spread(a, b, width), hintLine(PLAIN, width, [[a, b]])]) {
				expect(visibleWidth(line)).toBeLessThanOrEqual(width);
			}
		}),
	);
	expect(rule(PLAIN, 24, "Todos", "2/5")).toBe("── Todos ─────────── 2/5");
});

test("the way out is the last hint to go", () => {
	const hints = [
		["a", "add"],
		["d", "delete"],
		["esc", "close"],
	];
	expect(hintLine(PLAIN, 20, hints)).toBe(" a add · esc close");
});

test("scrolling keeps the focus in view and the window in the list", async () => {
	await fc.assert(
		fc.property(fc.nat(99), fc.nat(99), fc.integer({ min: 1, max: 30 }), fc.nat(99), (top, focus, size, after) => {
			const first = scrollTo(top, focus, size, focus + after + 1);
			expect(focus >= first && focus < first + size).toBe(true);
			expect(first).toBeLessThanOrEqual(Math.max(0, focus + after + 1 - size));
		}),
	);
});

test("each panel gets a row and at most a quarter, and three leave two fifths of the screen", async () => {
	const wanted = fc.array(fc.integer({ min: 1, max: 50 }), { minLength: 1, maxLength: 3 });
	await fc.assert(
		fc.property(wanted, fc.integer({ min: 20, max: 100 }), (rows, screen) => {
			const shares = shareRows(rows, screen);
			expect(shares.every((share, at) => share >= 1 && share <= Math.min(rows[at], screen / 4))).toBe(true);
			if (rows.length === 3)
				expect(screen - 7 - shares[0] - shares[1] - shares[2]).toBeGreaterThanOrEqual((screen * 2) / 5);
		}),
	);
	expect(shareRows([20], 24)).toEqual([6]);
	expect(shareRows([20, 5, 5], 24)).toEqual([3, 2, 2]);
	expect(shareRows([5, 3], 24)).toEqual([4, 3]);
});

test("figures round into the next unit", () => {
	expect([812, 999.7, 2100, 59_990, 185_000].map(formatDuration)).toEqual(["812ms", "1.0s", "2.1s", "1m00s", "3m05s"]);
	expect([950, 194_800, 999_999].map(formatCount)).toEqual(["950", "194.8k", "1.0M"]);
});

test("a cut line stays plain if it was, and keeps the background around it", () => {
	expect(fit("abcdef", 4)).toBe("abc…");
	expect(fit("\x1b[31mabcdef\x1b[39m", 4)).not.toContain("\x1b[0m");
});
