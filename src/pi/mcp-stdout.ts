/** pi-mcp drops a line of a server's output that it finds unsound, and has no public way to see it first. */
import type { StdioTransport } from "@earendil-works/pi-mcp";

interface LineReader {
	readStdout(chunk: Uint8Array): void;
}

/** Passes each chunk of the process's stdout through `filter` before the transport reads it. */
export function filterStdout(transport: StdioTransport, filter: (chunk: Uint8Array) => Uint8Array): void {
	const { lines } = transport as unknown as { lines?: LineReader };
	if (typeof lines?.readStdout !== "function") {
		throw new Error(
			"this release of @earendil-works/pi-mcp reads a server's output in a new way; reinstall pi-essentials",
		);
	}
	const read = lines.readStdout.bind(lines);
	lines.readStdout = (chunk) => read(filter(chunk));
}

/** Whether the error reports a message that was dropped for its size. Only its wording tells. */
export const isOversizedMessage = ({ message }: Error): boolean => /exceeds \d+ bytes/.test(message);
