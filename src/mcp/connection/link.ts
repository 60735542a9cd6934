/** The terms that the parts of a connection share. */
import type { McpClient } from "@earendil-works/pi-mcp";
import type { Fields } from "../../core/args.ts";
import type { Credentials, ProviderKey } from "../auth/credentials.ts";
import type { Server } from "../config/server.ts";

/** Answers a request that a server makes of us. */
export type Answerer = (params: Fields, signal: AbortSignal) => Promise<unknown>;

/** What a connection needs from the program around it. */
export interface Surroundings {
	defaults(): { requestTimeoutMs: number; idleTimeoutMs: number };
	providerKey: ProviderKey;
	/** Left out when nobody is there to answer, so that the server does not ask. */
	elicit?: Answerer;
	sample?: Answerer;
	/** Asks whether to go on waiting for a process that seems to be signing in. `signal` aborts once it has started. */
	keepWaiting?(output: string, signal: AbortSignal): Promise<boolean>;
}

/** An open line to a server, after the handshake. */
export interface Link {
	client: McpClient;
	/** Calls must wait for the tool list, as stateless HTTP takes some headers from a tool's schema. */
	needsList: boolean;
	stderr(): string;
	/** Why it closed. */
	fault(): Error;
	close(): Promise<void>;
}

export interface LinkOptions extends Pick<Surroundings, "elicit" | "sample" | "keepWaiting"> {
	server: Server;
	credentials: Credentials;
	timeoutMs: number;
	/** Closes the link, or gives up opening it. */
	signal: AbortSignal;
}
