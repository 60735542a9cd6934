/** From HTML to a tree that is ready to be judged. */
import { labelIcons } from "./icons.ts";
import { createJudge } from "./noise.ts";
import { parse, type Tree } from "./parse.ts";
import { repair } from "./repair.ts";
import type { Work } from "./slices.ts";
import { dropWhere, type Element, measure } from "./tree.ts";

export function* prepare(html: string): Work<Tree> {
	const tree = yield* parse(html);
	yield* repair(tree.elements);
	yield* measure(tree.elements);
	yield* labelIcons(tree.elements);
	return tree;
}

/** A batch of stored rows as a table, without its noise. */
export function* restoreRows(stored: Element): Work<Element> {
	const { root, elements } = yield* prepare(`<table>${stored.attributes.source ?? ""}`);
	const judge = createJudge();
	yield* dropWhere(elements, (element) => judge(element) === "likely");
	return root.children[0] as Element;
}
