export { needsApproval, quorumsOf, unmetBy } from './approvals';
export { admissionOf, awaitsAdmission, checkRunLimits, ticketOf } from './admission';
export {
  askForPermit,
  limitOfModel,
  useOf,
  withSettled,
  type Amounts,
  type PermitRefusal,
} from './rates';
export { RankedQueue } from './run/ranked-queue';
export { rankOfWork } from './tasks/urgency';
export { letsCallRun } from './tasks/approvers';
export {
  admit,
  afterTrial,
  CLOSED_BREAKER,
  phaseOf,
  roleFailureIn,
  type Admission,
  type Entrant,
  type Trial,
} from './breaker';
export { childEndOf, childRefusalOf } from './children/end';
export { readGoal, refusalOfGoal, refusalOfInput, runIdOf, type ReadGoal } from './goals';
export { checkLabels, labelsOf } from './labels';
export { breachOfGrant, rejectionOf } from './gate/gate';
export { ungroundedClaimOf, type OutputClaim } from './gate/grounding';
export { inheritedRulesOf, schemaOf } from './gate/rules';
export { fallbacksFrom } from './roles';
export {
  allowsTool,
  apiOf,
  areCommandsRepeatable,
  contextToolsOf,
  denialOf,
  grantsTool,
  knownToolsOf,
  namesBuiltIn,
  roleHasTool,
  serverOf,
  serversOfRole,
  skipsCommands,
  toolEntryWith,
  toolSetting,
  toolsOfRole,
  undoToolsOf,
} from './grants';
export { planIn } from './duties/plans';
export { failureOf, Journal, type CallEnding, type WorkerReport } from './journal';
export {
  checkPattern,
  coordinatorNeedOf,
  lackOfCoordinator,
  safeguardsOf,
} from './patterns/check-pattern';
export { specialistsOf } from './patterns/findings';
export { patternOf } from './patterns/pattern-of';
export { NO_RECALL, recallLeftBy } from './patterns/thread';
export {
  explain,
  type ExplainedAttempt,
  type ExplainedQuestion,
  type ExplainedTask,
  type Explanation,
} from './history/explain';
export { replay, type Difference, type Replay } from './history/replay';
export { pastRunOf, type PastAttempt, type PastRun } from './history/past-run';
export {
  changedVariables,
  lineOfFinding,
  lineOfMessage,
  lineOfRemark,
  recitedMessages,
  recitedTexts,
  spokenPartsOf,
  talkOf,
} from './history/recitals';
export { Transcript } from './history/transcript';
export { learnFromJournal } from './run/redacted';
export { nextDeadline } from './run/deadlines';
export { decide, startRun, type LaterInput } from './run/decide';
export { applyRecord } from './run/evolve';
export { outcomeOf } from './run/outcome';
export { goalInSummary, postedQuestionOf, summaryOf } from './run/summary';
export { spendingOf } from './run/tallies';
export { refusalOfCancel, refusalOfRerun } from './run/refusals';
export { inheritanceOf } from './run/rerun';
export { redoneByRerun } from './run/rerun-plan';
export type { Run } from './run/state';
export type { Attempt, Task } from './run/task';
export {
  activeSchedules,
  dueOf,
  goalOfSchedule,
  nextUndecided,
  type ActiveSchedule,
  type Due,
} from './schedules/due';
export { instantsOf, runIdOfInstant } from './schedules/instants';
export { refusalOfAnswer } from './tasks/answers';
export { checkGraph } from './tasks/check-graph';
export { checkGoalTasks } from './tasks/check-goal-tasks';
export { checkTasks } from './tasks/check-tasks';
export { allTasksIn } from './tasks/steps';
export { faultOfSignalName, refusalOfSignal } from './tasks/waits';
export { checkRoleReads } from './tasks/demands';
export { addUsage, covers, minus, NO_USAGE, roundCost, spendOf } from './usage';
export { compileExactly, type Validator } from './values/exact-validation';
export {
  asDigitsIfWanted,
  mapNumbersByType,
  withIntegersOfTexts,
  type Types,
} from './values/number-types';
export { describeViolation, schemaFault, violationOf } from './values/json-schema';
export { checkMatcher, mismatchOf } from './values/matchers';
export { unmetRuleOf } from './values/wrong-types';
export { liesUnder, segmentsOf, valueAt } from './values/paths';
export { checkAmong, noSuch, suggest, under, type Problem } from './values/problems';
export {
  escapeTemplates,
  expand,
  expandText,
  TemplateError,
  templatesIn,
} from './values/templates';
export { matchesTool, narrowTools } from './values/wildcards';
export {
  mayMeetTwins,
  ruleOn,
  withEqualWrite,
  type Doubt,
  type EarlierWrite,
  type ProposedWrite,
  type WriteVerdict,
} from './writes';
export { rulesOfCall, type CallRules } from './gate/call-rules';
export { performerOf, usesModel, type PerformerKind } from './performers';
export { authorOf, RetracedAttempt, sourcesOfAttempt } from './provenance/attempt-sources';
export {
  figuresIn,
  formsIn,
  placeOfFigure,
  type Figure,
  type PlacedFigure,
} from './provenance/figures';
export {
  citedReceiptsOf,
  handersOf,
  hasCallRules,
  tracedFurther,
} from './provenance/handed-receipts';
export { Sources, type Origin } from './provenance/sources';
export { changesBetween, type ValueChange } from './values/changes';
export { onceEach } from './values/once-each';
