/** The terms that the parts of a connection share. */
import type { McpClient } from "@earendil-works/pi-mcp";
import type { Fields } from "../../core/args.ts";
import type { Credentials } from "../auth/credentials.ts";
import type { Server } from "../config/server.ts";

/** Answers a request that a server makes of us. */
export type Answerer = (params: Fields, signal: AbortSignal) => Promise<unknown>;

/** What a connection needs from the program around it. */
export interface Surroundings {
	cwd: string;
	defaults(): { requestTimeoutMs: number; idleTimeoutMs: number };
	providerKey(provider: string): Promise<string | undefined>;
	/** Left out when nobody is there to answer, so that the server does not ask. */
	elicit?: Answerer;
	sample?: Answerer;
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

export interface LinkOptions extends Pick<Surroundings, "cwd" | "elicit" | "sample"> {
	server: Server;
	credentials: Credentials;
	timeoutMs: number;
	/** Closes the link, or gives up opening it. */
	signal: AbortSignal;
}
