import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Budget, Limits } from "../children/budget.ts";
import type { Fleet } from "../children/fleet.ts";
import type { Records } from "../children/records.ts";
import type { FileWatch } from "../evidence/files.ts";
import type { Forwarder } from "../tools/forward.ts";
import type { Approvals } from "./approvals.ts";

/** What a session's children share. */
export interface Services {
	pi: ExtensionAPI;
	/** Read it at each use: it changes with consent. */
	limits(): Limits;
	fleet: Fleet;
	budget: Budget;
	approvals: Approvals;
	forwarder: Forwarder;
	records: Records;
	files: FileWatch;
}
