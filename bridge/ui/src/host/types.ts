// Written by "make generate" from the host methods' declarations.

export interface AndroidDevice {
  id: string;
  name: string;
  state: string;
  serial?: string;
  virtual?: boolean;
  image?: string;
}

export interface BrowserDialog {
  type: string;
  text: string;
  default?: string;
  open: boolean;
}

export interface BrowserPicker {
  id: number;
  /** select, or the type of an input element, such as file or date */
  type: string;
  value: string;
  options?: BrowserPickerOption[];
  multiple?: boolean;
  accept?: string;
}

export interface BrowserPickerOption {
  value: string;
  label: string;
  disabled?: boolean;
}

export interface ChainVerdict {
  ok: boolean;
  entries: number;
  problem?: string;
}

export interface ChangeList {
  files: ChangedFile[];
  /** what was changed or removed, and has no copy */
  notKept: string[];
  /** Git's own files changed too */
  git?: boolean;
  /** steps whose changes are no longer known */
  pruned?: number;
  /** files that are not listed */
  more?: number;
}

export interface ChangedFile {
  path: string;
  change: "added" | "modified" | "deleted";
}

export interface ChatCall {
  tool: string;
  arguments?: string;
  result?: string;
  failed?: boolean;
}

export interface ChatConversation {
  id: string;
  title: string;
  providerId: string;
  model: string;
  updated: number;
  length: number;
  usage: ExchangeUsage;
  draft: string;
  draftRevision: number;
  turnId?: string;
}

export interface ChatHeading {
  id: string;
  title: string;
  model: string;
  updated: number;
}

export interface ChatMessage {
  role: "user" | "assistant";
  author?: string;
  time: number;
  text: string;
  calls?: ChatCall[];
  usage?: ExchangeUsage;
  state?: "writing" | "stopped" | "failed";
  problem?: string;
}

export interface ChatProvider {
  id: string;
  name: string;
  format: "anthropic" | "responses" | "openai" | "ollama";
  endpoint: string;
  models: string[];
  maxTokens: number;
  level: "" | "observe" | "develop" | "full";
  profile: string;
  hasKey: boolean;
  anthropicWorkspace?: string;
}

export interface Check {
  name: string;
  ok: boolean;
  /** Belay works without it */
  optional?: boolean;
  text: string;
}

export interface CheckpointProgress {
  files: number;
  totalFiles: number;
  bytes: number;
  totalBytes: number;
}

export interface CheckpointUsage {
  usedBytes: number;
  budgetBytes: number;
  maxAgeDays: number;
}

export type Choice = "deny" | "once" | "session" | "remember";

export interface Client {
  id: string;
  name: string;
  program?: string;
  config?: string;
  state: "absent" | "borrowed" | "ready" | "missing" | "outdated" | "off" | "revoked" | "blocked";
  problem?: string;
  level: Level;
  profile: string;
  toolCap?: number;
  /** clients.setup would add it */
  eligible?: boolean;
  /** clients.repair would repair it */
  repairable?: boolean;
  /** Belay did not write its token, which stays valid */
  pasted?: boolean;
  /** made by the call that returns this */
  backup?: string;
}

export interface Clients {
  clients: Client[];
}

export type Decision = "run" | "ask" | "deny";

export interface Detail {
  label: string;
  text: string;
}

export interface EditorBuffer {
  text: string;
  revision: string;
  dirty: boolean;
  conflict: boolean;
  diskText?: string;
}

export interface EndedRequest {
  id: string;
  how: string;
}

export interface Entry {
  seq?: number;
  time?: string;
  sessionId?: string;
  label?: string;
  /** as in Session */
  number?: number;
  /** the workspace's folder */
  project?: string;
  workspaceId?: string;
  tool?: string;
  summary?: string;
  classes?: string[];
  decision?: Decision;
  code?: string;
  rule?: string;
  operationId?: string;
  state?: string;
  effectState?: string;
  /** absent for what the owner did */
  outcome?: Outcome;
  /** why it was refused or failed, in words for the owner */
  reason?: string;
  /** with notable: how many more like it came just before */
  repeats?: number;
  undone?: boolean;
  undoable?: boolean;
  /** name:port, where tool is network */
  destination?: string;
}

export interface ExchangeUsage {
  input: number;
  output: number;
}

export interface Explanation {
  decision: Decision;
  reason: string;
  code?: string;
  rule?: string;
  classes?: string[];
  summary?: string;
  /** the reason without advice for the agent */
  ownerReason: string;
}

export interface Grant {
  workspaceIds: string[];
  permissions: string[];
  /** sandboxed work that can be undone runs without asking */
  contained?: boolean;
  shell?: string;
  origins?: string[];
  devices?: string[];
  packages?: string[];
  conversations?: string[];
}

export interface Layout {
  projects: Project[];
  /** the workspace in front */
  selected: string;
}

export type Level = "observe" | "develop" | "full";

export interface LoggedSession {
  id: string;
  label: string;
  /** as in Session */
  number?: number;
  since: string;
  live: boolean;
}

export type Mode = "ask" | "smart" | "auto";

export type Outcome = "done" | "approved" | "waiting" | "running" | "failed" | "cancelled" | "unknown" | "undone" | "refused" | "blocked" | "denied" | "expired" | "void";

export interface Panel {
  id: string;
  kind: string;
  title: string;
  ref: string;
  sessionId?: string;
  holder?: string;
}

export interface Process {
  pid: number;
  name: string;
}

export interface Profile {
  name: string;
  tools: string[];
  builtin: boolean;
}

export interface Project {
  id: string;
  name: string;
  path: string;
  workspaces: Space[];
}

export interface Registration {
  id: string;
  label: string;
  level: Level;
  profile: string;
  roots?: string[];
  automation?: boolean;
  /** the agent CLI whose config Belay wrote it into */
  client?: string;
  created: string;
  command?: string;
  args?: string[];
}

export interface Request {
  id: string;
  kind: string;
  /** who asks for what, in one sentence */
  summary: string;
  choices: Choice[];
  expires: string;
  sessionId?: string;
  label?: string;
  /** as in Session */
  number?: number;
  level?: Level;
  chain?: Process[];
  details?: Detail[];
  /** Details and diff are left out; request.get has them */
  evidenceLeftOut?: boolean;
  tool?: string;
  classes?: string[];
  workspaceId?: string;
  /** the rule that made it ask */
  reason?: string;
  diff?: string;
  unisolated?: boolean;
  /** what the choice session would cover */
  grants?: string;
  /** what the choice remember would store */
  remembers?: string;
  /** name:port */
  destination?: string;
  /** what its commands are known to destroy */
  destructive?: string;
  /** it also takes session with contained: true */
  offersContained?: boolean;
  /** the level's command list */
  commands?: string[];
  /** those that the level allows */
  permissions?: string[];
  /** the registration's last answer, or a default */
  suggested?: Grant;
}

export interface RequestStatus {
  id: string;
  kind: string;
  summary: string;
  expires: string;
}

export interface ReviewProject {
  path: string;
  name: string;
  /** why its commands have no checkpoint */
  problem?: string;
  progress?: CheckpointProgress;
  sessions: ReviewSession[];
}

export interface ReviewSession {
  id: string;
  label: string;
  live: boolean;
  /** of its first step */
  start: string;
  /** of its last step */
  end: string;
  steps: number;
}

export interface Row {
  class: string;
  title: string;
  state: "runs" | "asks" | "off";
  why: string;
  toolCount: number;
  tools: ToolSwitch[];
  /** may it? */
  may: string;
  /** does it ask? */
  asks: string;
  /** where exactly? */
  where: string[];
}

export interface Rule {
  id: string;
  text: string;
  folder?: string;
  class?: string;
  tool?: string;
  pattern?: string;
  path?: string;
  write?: boolean;
}

export interface RulesPage {
  folder: string;
  mode: Mode;
  summary: string;
  yolo: boolean;
  sandbox: boolean;
  network: boolean;
  /** commands bypass the proxy while network is true */
  networkOpen: boolean;
  /** shell and python */
  switches: Record<string, boolean>;
  rows: Row[];
  /** every tool */
  tools: ToolSwitch[];
  blocks: Rule[];
  allowances: Rule[];
  builtinSensitive: string[];
  sensitive: Rule[];
  commands: Rule[];
  pairings: Rule[];
  programs: Rule[];
  /** what commands may read or write beyond the workspace */
  paths: Rule[];
  added: Rule[];
  profiles: Profile[];
  grants: SessionGrant[];
  allowedDestinations: Rule[];
  blockedDestinations: Rule[];
}

export interface SdkLicence {
  id: string;
  text: string;
}

export interface SdkPackage {
  path: string;
  name: string;
  revision: string;
  bytes: number;
  licence: string;
}

export interface Session {
  id: string;
  label: string;
  level: Level;
  /** counts the sessions with this label since Belay started */
  number: number;
  /** what exec_run may start */
  commands: string[];
  registrationId: string;
  chain: Process[];
  since: string;
  workspaceIds: string[];
  permissions: string[];
  /** sandboxed work that can be undone runs without asking */
  contained?: boolean;
  shell?: string;
  origins?: string[];
  devices?: string[];
  packages?: string[];
  conversations?: string[];
}

export interface SessionGrant {
  id: string;
  sessionId: string;
  label: string;
  class: string;
  /** as in Session */
  number: number;
  covers: string;
  given: string;
}

export interface SessionStatus {
  id: string;
  label: string;
  level: Level;
  folders: string[];
  contained: boolean;
  since: string;
}

export interface Settings {
  theme: "system" | "light" | "dark";
  editor: SettingsEditor;
  terminal: SettingsTerminal;
  keys: SettingsKeys;
}

export interface SettingsEditor {
  fontSize: number;
  tabSize: number;
  insertSpaces: boolean;
  wordWrap: boolean;
  lineNumbers: boolean;
}

export interface SettingsKeys {
  save: string;
  newTerminal: string;
  closePanel: string;
  nextPanel: string;
  previousPanel: string;
  openFile: string;
  settings: string;
}

export interface SettingsTerminal {
  fontSize: number;
  cursorStyle: "block" | "bar" | "underline";
  cursorBlink: boolean;
  scrollback: number;
}

export interface Space {
  id: string;
  name: string;
  path: string;
  revision: number;
  panels: Panel[];
  /** the panel in front */
  focus?: string;
}

export interface State {
  version: string;
  /** whether agents are served */
  running: boolean;
  /** null until the owner has chosen */
  autoStart?: boolean;
  yolo: boolean;
  sandbox: "isolated" | "none";
  /** the shell switch */
  shell: boolean;
  /** what a host may write as ~ */
  userHome: string;
  workspaces: Workspace[];
  sessions: Session[];
  /** oldest first */
  requests: Request[];
  notices: string[];
  defaultShell: string;
  /** oldest first */
  ended?: EndedRequest[];
}

export interface Status {
  /** whether an engine holds the home */
  running: boolean;
  /** whether agents are served */
  serving: boolean;
  yolo: boolean;
  sessions: SessionStatus[];
  /** oldest first */
  requests: RequestStatus[];
  /** where the owner answers requests */
  answerAt?: string;
}

export interface Step {
  operationId: string;
  sessionId: string;
  label: string;
  tool: string;
  summary: string;
  project: string;
  time: string;
  kind: "edit" | "command" | "undo" | "between" | "removed";
  state: "done" | "undone" | "partlyUndone" | "pruned";
  files: number;
  /** one of the paths that it changed */
  path: string;
  git?: boolean;
  notKept?: string[];
  /** the engine was killed meanwhile */
  interrupted?: boolean;
}

export interface TerminalStream {
  data: string;
  cursor: number;
  skipped: boolean;
  exited: boolean;
  cols: number;
  rows: number;
}

export interface Timeline {
  steps: Step[];
  next?: number;
}

export interface ToolSwitch {
  name: string;
  area: string;
  description: string;
  on: boolean;
  behind?: string;
}

export interface UndoList {
  operations: Undoable[];
}

export interface UndoPreview {
  /** paths that get their earlier content back */
  restored: string[];
  /** paths that did not exist before */
  removed: string[];
  /** Git's branches, index or history go back too */
  git?: boolean;
  /** in a preview: newer work, which only a partial undo gets past */
  conflicts?: string[];
  /** a sentence for each thing that stays */
  left?: string[];
  /** paths that have no copy */
  notKept?: string[];
  /** sentences on changes whose author is not certain */
  notes?: string[];
  /** nothing is left, in conflict or not kept */
  complete: boolean;
  revision: string;
}

export interface Undoable {
  operationId: string;
  sessionId: string;
  time: string;
  /** one of the paths that it changed, absolute */
  path: string;
  changes: number;
  summary: string;
  isUndo?: boolean;
}

export interface Vitals {
  goroutines: number;
  heapBytes: number;
}

export interface Workspace {
  id: string;
  name: string;
  path: string;
  mode: Mode;
  /** contained work can be granted: it has a sandbox and a checkpoint */
  containable: boolean;
}

export interface EngineMethods {
  /** Gives the state of Belay's entry in each agent CLI's config. */
  "clients.status": {
    params: {
      /** without it, all */
      client?: string;
    };
    result: Clients;
  };
  /** Writes Belay's entry into an agent CLI's config. */
  "clients.add": {
    params: {
      client: string;
      level?: Level;
      profile?: string;
    };
    result: Client;
  };
  /** Removes that entry, and revokes its registration. */
  "clients.remove": {
    params: {
      client: string;
    };
    result: Client;
  };
  /** Adds Belay to every installed agent CLI that lacks it. One that failed is `blocked`. */
  "clients.setup": {
    params: {
      level?: Level;
      profile?: string;
    };
    result: Clients;
  };
  /** Writes missing or outdated entries again. One that failed is `blocked`. */
  "clients.repair": {
    params: {
      /** without it, all */
      client?: string;
    };
    result: Clients;
  };
  /** Lists the devices, for the pairing form. It starts no adb server and never fails. */
  "android.devices": {
    params: Record<string, never>;
    result: {
      devices: AndroidDevice[];
    };
  };
  /** The SDK's programs, packages and images, the devices, and an installation's progress. The topic `android` says that it has changed. */
  "android.status": {
    params: Record<string, never>;
    result: {
      root: string;
      programs: {
        name: string;
        path?: string;
        problem?: string;
      }[];
      /** revisions by package */
      installed: Record<string, string>;
      images: string[];
      devices: {
        id: string;
        name: string;
        state: string;
        serial?: string;
        virtual?: boolean;
        image?: string;
        /** Belay started it */
        stoppable: boolean;
      }[];
      problem?: string;
      installing: boolean;
      progress: string;
    };
  };
  /** Plans an installation; by default, of what an emulator lacks. */
  "android.plan": {
    params: {
      /** sdkmanager names */
      packages?: string[];
      api?: number;
    };
    result: {
      planId: string;
      packages: SdkPackage[];
      bytes: number;
      /** those not yet accepted */
      licences: SdkLicence[];
    };
  };
  /** Installs a plan, and returns when the installation ends. */
  "android.apply": {
    params: {
      planId: string;
      /** the ids of the accepted licences */
      accept?: string[];
    };
    result: Record<string, never>;
  };
  /** Stops the running installation. */
  "android.cancel": {
    params: Record<string, never>;
    result: Record<string, never>;
  };
  /** Creates, changes, wipes or deletes a virtual device. */
  "android.edit": {
    params: {
      action: "create" | "change" | "wipe" | "delete";
      name: string;
      /** default: newest installed */
      image?: string;
      /** default pixel_6 */
      profile?: string;
      memoryMb?: number;
      cores?: number;
      diskGb?: number;
      width?: number;
      height?: number;
      density?: number;
    };
    result: Record<string, never>;
  };
  /** Starts a virtual device, and returns when it is ready. */
  "android.start": {
    params: {
      id: string;
    };
    result: Record<string, never>;
  };
  /** Stops a virtual device. */
  "android.stop": {
    params: {
      id: string;
    };
    result: Record<string, never>;
  };
  /** Shows a device in a panel. */
  "android.open": {
    params: {
      id: string;
      /** by default, the one in front */
      workspaceId?: string;
    };
    result: {
      panelId: string;
    };
  };
  /** A device's screen. There is no `png` while the screen still has the given `digest`. */
  "android.frame": {
    params: {
      id: string;
      digest?: string;
    };
    result: {
      state: string;
      digest?: string;
      png?: string;
      /** of the device; the picture may be smaller */
      width?: number;
      height?: number;
    };
  };
  /** Sends a gesture, in the device's pixels, and takes the device's input over. */
  "android.input": {
    params: {
      id: string;
      action: "tap" | "long_press" | "swipe" | "type" | "key" | "rotate";
      ref?: string;
      x?: number;
      y?: number;
      toX?: number;
      toY?: number;
      /** of the finger */
      direction?: "up" | "down" | "left" | "right";
      durationMs?: number;
      text?: string;
      replace?: boolean;
      /** back, home, enter… */
      key?: string;
      degrees?: number;
    };
    result: Record<string, never>;
  };
  /** Takes the input over, or hands it back, in all of the device's panels. */
  "android.control": {
    params: {
      id: string;
      take: boolean;
    };
    result: Record<string, never>;
  };
  /** Closes the port of the host's own web interface to every page. */
  "host.origin": {
    params: {
      origin: string;
    };
    result: Record<string, never>;
  };
  /** Says that the host serves the `page.*` methods from now on. */
  "browser.attach": {
    params: Record<string, never>;
    result: Record<string, never>;
  };
  /** A notification from such a host of what happened in a page. */
  "page.event": {
    params: {
      view: string;
      kind: string;
      ask?: number;
      url?: string;
      mainFrame?: boolean;
      download?: boolean;
      status?: number;
      dialog?: string;
      text?: string;
      default?: string;
      cancelled?: boolean;
    };
    result: Record<string, never>;
  };
  /** A picture of a page, once it differs from the one whose `cursor` is `after`. */
  "browser.view": {
    params: {
      pageId: string;
      after?: string;
    };
    result: {
      cursor: string;
      url: string;
      width: number;
      height: number;
      png?: string;
      dialog?: BrowserDialog;
      picker?: BrowserPicker;
      /** browser.openTab has one to open */
      newTab?: boolean;
      problem?: string;
    };
  };
  /** Sends one click, drag, wheel turn, key, text or answer to a page, and takes the page over. A click with `clicks: 0` only moves the mouse, and only in a page that is taken over. */
  "browser.input": {
    params: {
      pageId: string;
      click?: {
        x: number;
        y: number;
        clicks: number;
        right?: boolean;
        /** the earlier clicks of a double click have been sent */
        follows?: boolean;
      };
      drag?: {
        from: {
          x: number;
          y: number;
        };
        to: {
          x: number;
          y: number;
        };
      };
      /** the answer to a picker */
      pick?: {
        id: number;
        value?: string;
        files?: {
          name: string;
          type: string;
          data: string;
        }[];
      };
      wheel?: {
        x: number;
        y: number;
        pixels: number;
      };
      key?: string;
      text?: string;
      /** of the page's dialog; text goes with it */
      answer?: boolean;
    };
    result: Record<string, never>;
  };
  /** Opens `url` in a page, or makes a `move`, and takes the page over. */
  "browser.go": {
    params: {
      pageId: string;
      url?: string;
      move?: "back" | "forward" | "reload";
    };
    result: Record<string, never>;
  };
  /** Opens the new tab that the owner's last click or key asked for. */
  "browser.openTab": {
    params: {
      pageId: string;
    };
    result: {
      panelId: string;
    };
  };
  /** Lists the conversations, the latest first. The topic `chat` says that one has changed. */
  "chat.list": {
    params: Record<string, never>;
    result: {
      conversations: ChatHeading[];
    };
  };
  /** Shows a conversation in a panel, or starts a new one. */
  "chat.open": {
    params: {
      workspaceId: string;
      conversationId?: string;
    };
    result: {
      conversationId: string;
      panelId: string;
    };
  };
  /** A conversation with its messages. Only the last two messages ever change. */
  "chat.get": {
    params: {
      conversationId: string;
      /** how many messages to leave out at the start */
      from?: number;
    };
    result: {
      conversation: ChatConversation;
      messages: ChatMessage[];
      /** the sessions in which its model calls tools */
      sessionIds: string[];
    };
  };
  /** Saves the text that has not been sent yet. */
  "chat.draft": {
    params: {
      conversationId: string;
      text: string;
    };
    result: {
      draftRevision: number;
    };
  };
  /** Sends a message, and returns without waiting for the answer. */
  "chat.send": {
    params: {
      conversationId: string;
      text: string;
      workspaceId: string;
    };
    result: {
      turnId: string;
      draftRevision: number;
    };
  };
  /** Stops the answer that is being written. */
  "chat.stop": {
    params: {
      conversationId: string;
    };
    result: Record<string, never>;
  };
  /** Deletes a conversation. */
  "chat.delete": {
    params: {
      conversationId: string;
    };
    result: Record<string, never>;
  };
  /** Changes a conversation's title. */
  "chat.rename": {
    params: {
      conversationId: string;
      title: string;
    };
    result: Record<string, never>;
  };
  /** Sets a conversation's model. Without `providerId` and `model`, it only gives a model to a conversation that has none. */
  "chat.model": {
    params: {
      conversationId: string;
      providerId?: string;
      model?: string;
    };
    result: Record<string, never>;
  };
  /** Writes a conversation to a file in Downloads. */
  "chat.export": {
    params: {
      conversationId: string;
      format?: "markdown" | "json";
    };
    result: {
      path: string;
    };
  };
  /** Lists the providers, without their keys. */
  "chat.providers": {
    params: Record<string, never>;
    result: {
      providers: ChatProvider[];
      inKeyring: boolean;
    };
  };
  /** Adds a provider, or changes the one with this `id`. */
  "chat.provider.save": {
    params: {
      id?: string;
      name: string;
      format: "anthropic" | "responses" | "openai" | "ollama";
      endpoint: string;
      models?: string[];
      maxTokens?: number;
      /** of its models' sessions; without it they get no tools */
      level?: string;
      profile?: string;
      /** without it the saved key stays; an empty one deletes it */
      key?: string;
      /** for a key that belongs to no workspace */
      anthropicWorkspace?: string;
    };
    result: ChatProvider;
  };
  /** Removes a provider and its key. */
  "chat.provider.remove": {
    params: {
      providerId: string;
    };
    result: Record<string, never>;
  };
  /** Lists the projects that have checkpoints, with their live and ended sessions, and the progress of a large checkpoint. */
  "changes.projects": {
    params: Record<string, never>;
    result: {
      projects: ReviewProject[];
    };
  };
  /** Lists the steps that changed files, newest first. */
  "changes.timeline": {
    params: {
      /** a project's folder */
      project?: string;
      sessionId?: string;
      /** next of the previous page */
      before?: number;
      /** 100 by default, 1000 at most */
      limit?: number;
    };
    result: Timeline;
  };
  /** Gives the net change of some steps, without folders or Git's own files. */
  "changes.list": {
    params: {
      operationId?: string;
      /** its edits and commands, also if it has ended */
      sessionId?: string;
      /** an operation: it, and all that agents did in its project later */
      since?: string;
      /** a project's folder, to which a session is narrowed */
      project?: string;
    };
    result: ChangeList;
  };
  /** Gives the net change of one file as a unified diff. */
  "changes.diff": {
    params: {
      operationId?: string;
      /** its edits and commands, also if it has ended */
      sessionId?: string;
      /** an operation: it, and all that agents did in its project later */
      since?: string;
      /** a project's folder, to which a session is narrowed */
      project?: string;
      path: string;
    };
    result: {
      patch: string;
    };
  };
  /** Lists the operations that can be undone, newest first. */
  "undo.list": {
    params: Record<string, never>;
    result: UndoList;
  };
  /** Says what undo.apply would do, and does nothing. */
  "undo.preview": {
    params: {
      operationId?: string;
      /** its edits and commands, also if it has ended */
      sessionId?: string;
      /** an operation: it, and all that agents did in its project later */
      since?: string;
      /** a project's folder, to which a session is narrowed */
      project?: string;
      /** only these files and folders */
      paths?: string[];
      /** leave the files that have changed since, and take back the rest */
      partial?: boolean;
      /** the preview's; the undo is refused if that is out of date */
      revision?: string;
    };
    result: UndoPreview;
  };
  /** Takes changes back, all or none unless partial. To take back an undo is to redo. */
  "undo.apply": {
    params: {
      operationId?: string;
      /** its edits and commands, also if it has ended */
      sessionId?: string;
      /** an operation: it, and all that agents did in its project later */
      since?: string;
      /** a project's folder, to which a session is narrowed */
      project?: string;
      /** only these files and folders */
      paths?: string[];
      /** leave the files that have changed since, and take back the rest */
      partial?: boolean;
      /** the preview's; the undo is refused if that is out of date */
      revision?: string;
    };
    result: {
      /** the undo's own; to take it back is to redo */
      operationId: string;
      /** paths that get their earlier content back */
      restored: string[];
      /** paths that did not exist before */
      removed: string[];
      /** Git's branches, index or history go back too */
      git?: boolean;
      /** in a preview: newer work, which only a partial undo gets past */
      conflicts?: string[];
      /** a sentence for each thing that stays */
      left?: string[];
      /** paths that have no copy */
      notKept?: string[];
      /** sentences on changes whose author is not certain */
      notes?: string[];
      /** nothing is left, in conflict or not kept */
      complete: boolean;
    };
  };
  /** Gives the disk space that checkpoints take, and their limits. Params set those limits. */
  "checkpoints.settings": {
    params: {
      /** at least 1 MiB */
      budgetBytes?: number;
      /** from 1 to 3650 */
      maxAgeDays?: number;
    };
    result: CheckpointUsage;
  };
  /** Lists a folder of a workspace. */
  "files.browse": {
    params: {
      workspaceId: string;
      /** may be relative to the workspace */
      path: string;
    };
    result: {
      entries: {
        name: string;
        folder: boolean;
      }[];
      truncated: boolean;
    };
  };
  /** Finds files by name in a folder and all its subfolders, leaving out what Git ignores. */
  "files.find": {
    params: {
      workspaceId: string;
      /** the folder to look below */
      path: string;
      /** a part of the file's name, in any letter case */
      name: string;
    };
    result: {
      /** relative to the folder, best first */
      paths: string[];
      more?: boolean;
    };
  };
  /** Shows a file in an editor or preview panel. */
  "editor.open": {
    params: {
      workspaceId: string;
      /** may be relative to the workspace */
      path: string;
      preview?: boolean;
    };
    result: {
      panelId: string;
    };
  };
  /** The text of an open file, with `diskText` if it has unsaved changes. */
  "editor.get": {
    params: {
      /** the ref of a panel */
      path: string;
    };
    result: EditorBuffer;
  };
  /** Replaces the text of an open file, without saving it. */
  "editor.set": {
    params: {
      /** the ref of a panel */
      path: string;
      /** required */
      text?: string;
      expectedRevision: string;
    };
    result: {
      revision: string;
      dirty: boolean;
      conflict: boolean;
    };
  };
  /** Saves an open file. */
  "editor.save": {
    params: {
      /** the ref of a panel */
      path: string;
      expectedRevision?: string;
      /** save even if the file has changed on disk */
      overwrite?: boolean;
    };
    result: {
      revision: string;
      dirty: boolean;
      conflict: boolean;
    };
  };
  /** Drops an open file's unsaved changes. */
  "editor.revert": {
    params: {
      /** the ref of a panel */
      path: string;
    };
    result: Record<string, never>;
  };
  /** What a file's preview shows: `text` or `base64`. */
  "preview.get": {
    params: {
      /** the ref of a panel */
      path: string;
    };
    result: {
      mediaType: string;
      text?: string;
      base64?: string;
    };
  };
  /** Shows the changes, the staged changes or a commit in a panel. */
  "git.open": {
    params: {
      workspaceId: string;
      staged?: boolean;
      commit?: string;
    };
    result: {
      panelId: string;
    };
  };
  /** The text of such a panel, with nothing hidden. */
  "git.show": {
    params: {
      panelId: string;
      /** changes, staged or a commit's id; by default the panel's own */
      show?: string;
    };
    result: {
      title: string;
      /** the commit, the staged changes, or the changes that are not staged */
      text: string;
      /** beside the changes that are not staged, those that are */
      staged?: string;
      /** beside them too, the untracked files as a patch */
      untracked?: string;
      truncated: boolean;
    };
  };
  /** The commits that changed what such a panel shows, newest first. */
  "git.history": {
    params: {
      panelId: string;
      limit?: number;
    };
    result: {
      commits: {
        id: string;
        date: string;
        subject: string;
      }[];
      more: boolean;
    };
  };
  /** The projects with their workspaces and panels. The topic `layout` says that they have changed. */
  "layout.get": {
    params: Record<string, never>;
    result: Layout;
  };
  /** Opens a folder as a project, and brings it to the front. */
  "project.open": {
    params: {
      /** starts with / or ~/ */
      path: string;
    };
    result: {
      workspaceId: string;
    };
  };
  /** Closes the project that a workspace belongs to. */
  "project.close": {
    params: {
      workspaceId: string;
      /** close even if work would be lost */
      force?: boolean;
    };
    result: Record<string, never>;
  };
  /** Adds a workspace to the project that `workspaceId` belongs to. */
  "workspace.create": {
    params: {
      workspaceId: string;
      name: string;
    };
    result: {
      workspaceId: string;
    };
  };
  /** Renames a workspace. */
  "workspace.rename": {
    params: {
      workspaceId: string;
      name: string;
    };
    result: Record<string, never>;
  };
  /** Brings a workspace to the front. */
  "workspace.select": {
    params: {
      workspaceId: string;
    };
    result: Record<string, never>;
  };
  /** Closes a workspace. */
  "workspace.close": {
    params: {
      workspaceId: string;
      /** close even if work would be lost */
      force?: boolean;
    };
    result: Record<string, never>;
  };
  /** Brings a panel to the front. */
  "panel.focus": {
    params: {
      panelId: string;
    };
    result: Record<string, never>;
  };
  /** Says that the owner is typing in a panel. For the next 30 seconds no agent can close it. */
  "panel.typing": {
    params: {
      panelId: string;
    };
    result: Record<string, never>;
  };
  /** The editor panels that have unsaved text. */
  "panel.unsaved": {
    params: Record<string, never>;
    result: {
      panelIds: string[];
    };
  };
  /** Moves a panel to a place in a workspace. */
  "panel.move": {
    params: {
      panelId: string;
      workspaceId: string;
      index: number;
    };
    result: Record<string, never>;
  };
  /** Closes a panel. */
  "panel.close": {
    params: {
      panelId: string;
      /** close even if work would be lost */
      force?: boolean;
    };
    result: Record<string, never>;
  };
  /** Takes a panel's input over, or hands it back. */
  "panel.control": {
    params: {
      panelId: string;
      take: boolean;
    };
    result: Record<string, never>;
  };
  /** Everything that a host shows first: workspaces, sessions, waiting requests and notices. */
  "state": {
    params: Record<string, never>;
    result: State;
  };
  /** Answers a request. A pairing is approved with the choice `session` and a grant. */
  "request.answer": {
    params: {
      id: string;
      choice: Choice;
      /** With deny: what the agent is told */
      reason?: string;
      workspaceIds?: string[];
      permissions?: string[];
      /** sandboxed work that can be undone runs without asking */
      contained?: boolean;
      shell?: string;
      origins?: string[];
      devices?: string[];
      packages?: string[];
      conversations?: string[];
    };
    result: {
      /** The approval was not used, because what it was for had changed */
      void?: boolean;
    };
  };
  /** Withdraws the change that waits for `confirm`, if one does. */
  "confirm.cancel": {
    params: Record<string, never>;
    result: Record<string, never>;
  };
  /** The sessions, the requests that wait, and where the owner answers them. */
  "status": {
    params: Record<string, never>;
    result: Status;
  };
  /** Returns a waiting request with all its evidence, which `state` may leave out. */
  "request.get": {
    params: {
      id: string;
    };
    result: Request;
  };
  /** Ends one session or all, with their processes. */
  "sessions.stop": {
    params: {
      /** without it, all */
      id?: string;
    };
    result: {
      stopped: number;
    };
  };
  /** Replaces a session's grant. */
  "sessions.update": {
    params: {
      id: string;
      workspaceIds?: string[];
      permissions?: string[];
      /** sandboxed work that can be undone runs without asking */
      contained?: boolean;
      shell?: string;
      origins?: string[];
      devices?: string[];
      packages?: string[];
      conversations?: string[];
    };
    result: Record<string, never>;
  };
  /** Revokes one session grant, those of one folder, or all. */
  "grants.revoke": {
    params: {
      id?: string;
      /** only those in this workspace's folder */
      workspaceId?: string;
    };
    result: Record<string, never>;
  };
  /** Starts or stops serving agents, now or at each launch. */
  "server.set": {
    params: {
      running?: boolean;
      autoStart?: boolean;
    };
    result: Record<string, never>;
  };
  /** Dismisses the notices in `state`. */
  "notices.dismiss": {
    params: Record<string, never>;
    result: Record<string, never>;
  };
  /** Registers an agent. The result has the `command` and `args` for the agent's config. */
  "registration.create": {
    params: {
      label: string;
      level?: Level;
      profile?: string;
      /** folders that it may reach besides its workspaces */
      roots?: string[];
      /** one pairing serves every script until Belay quits */
      automation?: boolean;
    };
    result: Registration;
  };
  /** Lists the registrations, without their tokens. */
  "registration.list": {
    params: Record<string, never>;
    result: {
      registrations: Registration[];
    };
  };
  /** Revokes a registration and ends its sessions. */
  "registration.revoke": {
    params: {
      id: string;
    };
    result: Record<string, never>;
  };
  /** Changes the rules, after `confirm` if the change loosens them. [Changing rules](host-protocol.md#changing-rules) says what each `op` takes. */
  "rules.change": {
    params: {
      op: string;
      id?: string;
      workspaceId?: string;
      mode?: string;
      on?: boolean;
      name?: string;
      class?: string;
      tool?: string;
      pattern?: string;
      path?: string;
      write?: boolean;
      program?: string;
      writable?: string[];
      unisolated?: boolean;
      level?: string;
      tools?: string[];
      newName?: string;
    };
    result: {
      /** of the rule that was added */
      id?: string;
    };
  };
  /** The security page for a workspace's folder, or for all folders. */
  "rules.page": {
    params: {
      workspaceId?: string;
    };
    result: RulesPage;
  };
  /** Says what would happen to a call, without making it. */
  "rules.explain": {
    params: {
      workspaceId?: string;
      sessionId?: string;
      level?: Level;
      tool?: string;
      arguments?: Record<string, unknown>;
      /** in place of a tool: a name or name:port */
      destination?: string;
    };
    result: Explanation;
  };
  /** Finds the innermost workspace that holds a folder, if there is one. */
  "workspace.find": {
    params: {
      path: string;
    };
    result: {
      workspaceId?: string;
    };
  };
  /** Lists entries of the activity log, newest first. */
  "activity.list": {
    params: {
      limit?: number;
      /** only entries with a smaller seq */
      before?: number;
      after?: number;
      sessionId?: string;
      tool?: string;
      decision?: Decision;
      /** a text that the entry must hold, in any case */
      text?: string;
      /** words that it must all hold, in any order */
      search?: string;
      outcomes?: Outcome[];
      /** agents' calls only, without status calls, repeats folded */
      notable?: boolean;
    };
    result: {
      entries: Entry[];
    };
  };
  /** Lists the latest 200 sessions in the activity log, ended ones too. */
  "activity.sessions": {
    params: Record<string, never>;
    result: {
      sessions: LoggedSession[];
    };
  };
  /** Checks that no entry of the activity log was changed or removed. */
  "activity.verify": {
    params: Record<string, never>;
    result: ChainVerdict;
  };
  /** Checks the installation. */
  "doctor": {
    params: Record<string, never>;
    result: {
      checks: Check[];
    };
  };
  /** What the engine holds after a garbage collection. */
  "vitals": {
    params: Record<string, never>;
    result: Vitals;
  };
  /** The preferences. The topic `settings` says that they have changed. */
  "settings.get": {
    params: Record<string, never>;
    result: Settings;
  };
  /** Changes the preferences that it is given. */
  "settings.set": {
    params: {
      theme?: "system" | "light" | "dark";
      editor?: {
        fontSize?: number;
        tabSize?: number;
        insertSpaces?: boolean;
        wordWrap?: boolean;
        lineNumbers?: boolean;
      };
      terminal?: {
        fontSize?: number;
        cursorStyle?: "block" | "bar" | "underline";
        cursorBlink?: boolean;
        scrollback?: number;
      };
      keys?: {
        save?: string;
        newTerminal?: string;
        closePanel?: string;
        nextPanel?: string;
        previousPanel?: string;
        openFile?: string;
        settings?: string;
      };
    };
    result: Settings;
  };
  /** Gives every key binding its default. */
  "settings.resetKeys": {
    params: Record<string, never>;
    result: Settings;
  };
  /** Opens a terminal of the owner's own. By default its shell is Zsh if that is the login shell, and otherwise Bash. */
  "terminal.open": {
    params: {
      workspaceId: string;
      shell?: "bash" | "zsh";
    };
    result: {
      panelId: string;
      terminalId: string;
    };
  };
  /** A terminal's raw output after `cursor`, which is 0 at first: at most 256 KiB. It waits up to 25 seconds for some. After `skipped`, reset the screen. */
  "terminal.watch": {
    params: {
      terminalId: string;
      cursor: number;
    };
    result: TerminalStream;
  };
  /** Types into a terminal, and takes its input over. An emulator's own reports are dropped, since the engine answers programs itself. */
  "terminal.type": {
    params: {
      terminalId: string;
      data: string;
    };
    result: Record<string, never>;
  };
  /** Sets a terminal's size. */
  "terminal.resize": {
    params: {
      terminalId: string;
      cols: number;
      rows: number;
    };
    result: Record<string, never>;
  };
}
