import { expect, test } from "vitest";
import { looseList, looseObject, mergeAliases, unquoteJson } from "../../src/core/args.ts";
import { lazy } from "../../src/core/lazy.ts";
import { fc } from "../support.ts";

test("a list means the same as itself, as a JSON string, and as its only item", async () => {
	await fc.assert(
		fc.property(fc.array(fc.record({ id: fc.integer(), text: fc.string() }, { noNullPrototype: true })), (list) => {
			expect(looseList(JSON.stringify(list))).toEqual(list);
			if (list.length === 1) expect(looseList(list[0])).toEqual(list);
		}),
	);
	expect(looseList(null)).toBeUndefined();
	expect(unquoteJson("[draft] not JSON")).toBe("[draft] not JSON");
});

test("an object loses its nulls, and anything else is an error that names it", () => {
	expect(looseObject('{"a":null,"b":0,"c":false}')).toEqual({ b: 0, c: false });
	expect(() => looseObject(5, "items[0]")).toThrow("items[0] must be an object, not 5.");
});

test("aliases are merged when they agree", () => {
	const aliases = { multiSelect: ["multiple", "multi"] };
	expect(mergeAliases({ multi: false, multiple: false, id: 1 }, aliases)).toEqual({ multiSelect: false, id: 1 });
	expect(() => mergeAliases({ multiSelect: true, multi: false }, aliases)).toThrow('"multiSelect" and "multi"');
});

test("lazy loads run once and one at a time, and a failed one is tried again", async () => {
	const log = [];
	const loader = (name, fails = 0) =>
		lazy(async () => {
			log.push(`start ${name}`);
			await new Promise(setImmediate);
			log.push(`end ${name}`);
			if (fails-- > 0) throw new Error(name);
			return name;
		});
	const [a, b] = [loader("a", 1), loader("b")];
	const settled = await Promise.allSettled([a(), b(), b()]);
	expect(settled.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
	expect(log).toEqual(["start a", "end a", "start b", "end b"]);
	expect(await a()).toBe("a");
});
