/** What was filled in on a page's form. It is no part of the page's own text. */
import { api, keyAt } from "./pdfium.mjs";

const WIDGET = 20;
const MAX_ANNOTATIONS = 5000;

/** `label: value` for each field that has a value. */
export function readFields(page) {
	const fields = [];
	const count = Math.min(api.FPDFPage_GetAnnotCount(page), MAX_ANNOTATIONS);
	for (let index = 0; index < count; index++) {
		const annotation = api.FPDFPage_GetAnnot(page, index);
		const entry = (key) => entryOf(annotation, key);
		// A box or button has a state, and a text field a value.
		const value = api.FPDFAnnot_GetSubtype(annotation) === WIDGET && (entry("AS") || entry("V"));
		if (value && value !== "Off") fields.push(`${entry("TU") || entry("T") || "Field"}: ${value}`);
		api.FPDFPage_CloseAnnot(annotation);
	}
	return fields;
}

/** A string from the annotation's dictionary, of any length. */
function entryOf(annotation, name) {
	const key = keyAt(name);
	const size = api.FPDFAnnot_GetStringValue(annotation, key, 0, 0);
	const address = api.malloc(size);
	api.FPDFAnnot_GetStringValue(annotation, key, address, size);
	const text = Buffer.from(api.memory.buffer, address, size).toString("utf16le");
	api.free(address);
	return text.replace(/\0$/, "");
}
