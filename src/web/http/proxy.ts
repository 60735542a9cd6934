/** An exchange for those who have a proxy, by the same library and rules as Pi's own requests. */
import type { EventEmitter } from "node:events";
// In a compiled Pi, the bare name gives Bun's stand-in, whose agents are empty.
import { Client, EnvHttpProxyAgent, request } from "undici/index.js";
import type { Exchange, Reply } from "./client.ts";

/** A client can report a dropped body as an event too, which unheard would end Pi. The request itself rejects anyway. */
function factory(origin: string | URL, options: object): Client {
	const client = new Client(origin, options);
	(client as EventEmitter).on("error", () => {});
	return client;
}

export async function sendByProxy({ url, lookup, ...options }: Exchange): Promise<Reply> {
	// `lookup` pins the hosts that NO_PROXY exempts. It belongs to one request, so the agent does too.
	const dispatcher = new EnvHttpProxyAgent({
		connect: { lookup },
		allowH2: false,
		proxyTunnel: true,
		factory,
		clientFactory: factory,
	});
	const release = (): Promise<void> => dispatcher.destroy();
	try {
		const { statusCode, headers, body } = await request(url, { ...options, dispatcher });
		// A body that is dropped unread reports that as an error.
		body.on("error", () => {}).on("close", release);
		// Like Node's client, keep the first of a repeated header.
		const single = Object.entries(headers).map(([name, value]) => [name, [value].flat()[0]]);
		return { status: statusCode, headers: Object.fromEntries(single), body };
	} catch (error) {
		await release();
		throw error;
	}
}
