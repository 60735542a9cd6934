/** Pictures from a page or server, made fit for a model. */
import { resizeImage } from "@earendil-works/pi-coding-agent";

const SIGNATURES: [type: string, start: RegExp][] = [
	["image/png", /^\x89PNG\r\n/],
	["image/jpeg", /^\xff\xd8\xff/],
	["image/gif", /^GIF8[79]a/],
	["image/webp", /^RIFF.{4}WEBP/s],
];

/** The type of an image that models can see, from its first bytes. A wrong label makes a provider refuse the request. */
export function imageType(bytes: Buffer): string | undefined {
	const head = bytes.toString("latin1", 0, 12);
	return SIGNATURES.find(([, start]) => start.test(head))?.[0];
}

/**
 * The image, shrunk to `limits` or else Pi's own, or undefined if it cannot be decoded. One damaged image would make
 * the provider refuse every later request.
 */
export async function decodeImage(bytes: Buffer, limits?: { maxWidth: number; maxHeight: number }) {
	const type = imageType(bytes);
	if (!type) return undefined;
	return (await resizeImage(bytes, type, limits)) ?? undefined;
}
