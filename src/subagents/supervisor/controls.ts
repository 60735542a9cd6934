/** What the command and the views may do with a session's children. */
import type { Budget, Limits } from "../children/budget.ts";
import type { Child } from "../children/child.ts";
import type { Fleet } from "../children/fleet.ts";
import type { Patches } from "./patches.ts";

export interface Controls {
	fleet: Fleet;
	budget: Pick<Budget, "summary" | "fullSummary">;
	patches: Patches;
	limits(): Limits;
	/** The user gives a child that has ended more to do. Its result goes to the main agent. */
	resumeInBackground(child: Child, message: string, model?: string): void;
	/** Whether the main agent waits for the child, and could go on without it. */
	holdsUpParent(child: Child): boolean;
	/** Ends the wait of the call that `child` is part of, or of every call. Returns the children that go on. */
	sendToBackground(child?: Child): Child[];
}
