import { DomUtils, parseDocument } from "htmlparser2";

/** The words of a title or snippet that an API sends as HTML. */
export function htmlText(html: unknown): string {
	return DomUtils.textContent(parseDocument(typeof html === "string" ? html : ""));
}
