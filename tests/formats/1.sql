BEGIN TRANSACTION;
CREATE TABLE asks (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL,
    name TEXT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO "asks" VALUES(1,'mve72fj5','zuqiyw67','a','{"id":"mve72fj5","request":{"kind":"permission","title":"Bash","detail":"touch made","subject":"touch made","call":{"tool":"Bash","key":"ra7thaaa","subagent":null,"edits":false,"runs_alone":true},"subagent_type":null,"questions":[],"form":null,"modes":[],"grants":["Bash(touch made) for this session"],"protocol":{"updates":[{"type":"addRules","rules":[{"toolName":"Bash","ruleContent":"touch made"}],"behavior":"allow","destination":"session"}]}},"raised_at":1798178978.8258677,"source":"hook","channel":null,"visible_at":1798178978.8258677,"was_on_screen":true,"call_id":"toolu_e1b83ecfbffe4982a05e","batch":"msg_3baff62d1f004ab283854fcffafd1723","answer":{"verb":"allow","message":null,"choices":[],"mode":null,"fields":null,"by":"owner","via":"api"},"answered_at":1798178978.9505167,"by_keys":false,"gone_at":1798178979.5404458,"ending":"answered"}');
INSERT INTO "asks" VALUES(2,'em6axjll','nfmcmyj6','lead','{"id":"em6axjll","request":{"kind":"question","title":"Question","detail":"Which?","subject":"","call":{"tool":"AskUserQuestion","key":"lxays5a4","subagent":null,"edits":false,"runs_alone":true},"subagent_type":null,"questions":[{"text":"Which?","options":[{"label":"Red","description":"Use Red"},{"label":"Blue","description":"Use Blue"}],"multiple":false,"free_text":true}],"form":null,"modes":[],"grants":[],"protocol":{"input":{"questions":[{"question":"Which?","header":"Choice","options":[{"label":"Red","description":"Use Red"},{"label":"Blue","description":"Use Blue"}],"multiSelect":false}]}}},"raised_at":1798178985.0818677,"source":"hook","channel":"ijy3svrs.1409.reply","visible_at":1798178985.0818677,"was_on_screen":false,"call_id":"toolu_951c283ae10b42df974e","batch":"msg_efc7eba97ae1431bb5a74b226a0bebd0","answer":null,"answered_at":null,"by_keys":false,"gone_at":null,"ending":null}');
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    record TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'a','state','{"at":1798178968.6312952,"kind":"state","previous":null,"state":"starting","reason":null,"cause":"the agent is not ready yet","subject":null,"status":null}');
INSERT INTO "events" VALUES(2,'a','state','{"at":1798178971.0190542,"kind":"state","previous":"starting","state":"idle","reason":"new","cause":"the agent is ready and has had no turn","subject":null,"status":"ci_pending"}');
INSERT INTO "events" VALUES(3,'a','status','{"at":1798178972.6112494,"kind":"status","previous":"ci_pending","state":"idle","reason":"new","cause":"failed: CI / test; unresolved threads on app.py","subject":"https://github.com/acme/widgets/pull/1","status":"ci_failed"}');
INSERT INTO "events" VALUES(4,'lead','state','{"at":1798178973.0888417,"kind":"state","previous":null,"state":"starting","reason":null,"cause":"the agent is not ready yet","subject":null,"status":null}');
INSERT INTO "events" VALUES(5,'lead','state','{"at":1798178975.0070496,"kind":"state","previous":"starting","state":"idle","reason":"new","cause":"the agent is ready and has had no turn","subject":null,"status":null}');
INSERT INTO "events" VALUES(6,'lead','team','{"at":1798178977.1099844,"kind":"team","previous":null,"state":"open","reason":null,"cause":"workers: a","subject":"crew","status":null}');
INSERT INTO "events" VALUES(7,'a','task','{"at":1798178977.4459774,"kind":"task","previous":null,"state":"queued","reason":null,"cause":"by owner","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(8,'a','message','{"at":1798178977.446238,"kind":"message","previous":null,"state":"queued","reason":null,"cause":"sent by roost","subject":"s3ddz52b","status":null}');
INSERT INTO "events" VALUES(9,'a','task','{"at":1798178977.524495,"kind":"task","previous":"queued","state":"queued","reason":null,"cause":"by owner","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(10,'a','task','{"at":1798178977.8270566,"kind":"task","previous":"queued","state":"dispatching","reason":null,"cause":"by roost","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(11,'a','state','{"at":1798178978.188537,"kind":"state","previous":"idle","state":"working","reason":null,"cause":"a turn is open","subject":null,"status":null}');
INSERT INTO "events" VALUES(12,'a','message','{"at":1798178978.188537,"kind":"message","previous":"queued","state":"submitted","reason":null,"cause":"sent by roost","subject":"s3ddz52b","status":null}');
INSERT INTO "events" VALUES(13,'a','task','{"at":1798178978.2138016,"kind":"task","previous":"dispatching","state":"running","reason":null,"cause":"by roost","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(14,'a','state','{"at":1798178978.8396692,"kind":"state","previous":"working","state":"needs_input","reason":"permission","cause":"an ask is open (source: hook)","subject":null,"status":null}');
INSERT INTO "events" VALUES(15,'a','ask','{"at":1798178978.8396692,"kind":"ask","previous":null,"state":"open","reason":"permission","cause":"source: hook","subject":"mve72fj5","status":null}');
INSERT INTO "events" VALUES(16,'a','task','{"at":1798178978.8537831,"kind":"task","previous":"running","state":"running","reason":null,"cause":"by roost","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(17,'a','state','{"at":1798178979.5404458,"kind":"state","previous":"needs_input","state":"working","reason":null,"cause":"a turn is open","subject":null,"status":null}');
INSERT INTO "events" VALUES(18,'a','task','{"at":1798178979.560597,"kind":"task","previous":"running","state":"running","reason":null,"cause":"by roost","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(19,'a','ask','{"at":1798178979.9427662,"kind":"ask","previous":"open","state":"answered","reason":"permission","cause":"source: hook","subject":"mve72fj5","status":null}');
INSERT INTO "events" VALUES(20,'a','state','{"at":1798178981.2027237,"kind":"state","previous":"working","state":"idle","reason":"finished","cause":"the turn is over and nothing is pending","subject":null,"status":"ci_pending"}');
INSERT INTO "events" VALUES(21,'a','message','{"at":1798178981.2027237,"kind":"message","previous":"submitted","state":"finished","reason":"finished","cause":"sent by roost","subject":"s3ddz52b","status":null}');
INSERT INTO "events" VALUES(22,'a','task','{"at":1798178981.2051961,"kind":"task","previous":"running","state":"reported","reason":null,"cause":"by roost","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(23,'a','task','{"at":1798178981.3726594,"kind":"task","previous":"reported","state":"reported","reason":null,"cause":"by roost","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(24,'lead','team','{"at":1798178981.4010487,"kind":"team","previous":"open","state":"open","reason":null,"cause":"workers: a","subject":"crew","status":null}');
INSERT INTO "events" VALUES(25,'a','task','{"at":1798178981.4010487,"kind":"task","previous":"reported","state":"reported","reason":null,"cause":"by roost","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(26,'a','task','{"at":1798178981.523961,"kind":"task","previous":null,"state":"queued","reason":null,"cause":"by owner","subject":"6as6uyg2","status":null}');
INSERT INTO "events" VALUES(27,'lead','message','{"at":1798178981.788626,"kind":"message","previous":null,"state":"queued","reason":null,"cause":"sent by owner","subject":"c3ls5fja","status":null}');
INSERT INTO "events" VALUES(28,'lead','goal','{"at":1798178981.788626,"kind":"goal","previous":null,"state":"active","reason":null,"cause":"held: message","subject":null,"status":null}');
INSERT INTO "events" VALUES(29,'lead','team','{"at":1798178981.8966985,"kind":"team","previous":"open","state":"open","reason":null,"cause":"workers: a","subject":"crew","status":null}');
INSERT INTO "events" VALUES(30,'a','task','{"at":1798178981.8966985,"kind":"task","previous":"reported","state":"cancelled","reason":null,"cause":"by owner","subject":"vr6xz5qe","status":null}');
INSERT INTO "events" VALUES(31,'a','message','{"at":1798178981.8969154,"kind":"message","previous":null,"state":"queued","reason":null,"cause":"sent by roost","subject":"flim6xli","status":null}');
INSERT INTO "events" VALUES(32,'a','task','{"at":1798178981.9151402,"kind":"task","previous":"queued","state":"queued","reason":null,"cause":"by owner","subject":"6as6uyg2","status":null}');
INSERT INTO "events" VALUES(33,'a','task','{"at":1798178982.1004393,"kind":"task","previous":"queued","state":"dispatching","reason":null,"cause":"by roost","subject":"6as6uyg2","status":null}');
INSERT INTO "events" VALUES(34,'a','status','{"at":1798178982.2625666,"kind":"status","previous":"ci_pending","state":"idle","reason":"finished","cause":"failed: CI / test; unresolved threads on app.py","subject":"https://github.com/acme/widgets/pull/1","status":"ci_failed"}');
INSERT INTO "events" VALUES(35,'a','state','{"at":1798178982.3700778,"kind":"state","previous":"idle","state":"working","reason":null,"cause":"a turn is open","subject":null,"status":null}');
INSERT INTO "events" VALUES(36,'a','task','{"at":1798178982.3793447,"kind":"task","previous":"dispatching","state":"dispatching","reason":null,"cause":"by roost","subject":"6as6uyg2","status":null}');
INSERT INTO "events" VALUES(37,'a','message','{"at":1798178982.517414,"kind":"message","previous":"queued","state":"submitted","reason":null,"cause":"sent by roost","subject":"flim6xli","status":null}');
INSERT INTO "events" VALUES(38,'a','task','{"at":1798178982.5426164,"kind":"task","previous":"dispatching","state":"running","reason":null,"cause":"by roost","subject":"6as6uyg2","status":null}');
INSERT INTO "events" VALUES(39,'lead','state','{"at":1798178982.563091,"kind":"state","previous":"idle","state":"working","reason":null,"cause":"a turn is open","subject":null,"status":null}');
INSERT INTO "events" VALUES(40,'lead','message','{"at":1798178982.563091,"kind":"message","previous":"queued","state":"submitted","reason":null,"cause":"sent by owner","subject":"c3ls5fja","status":null}');
INSERT INTO "events" VALUES(41,'lead','goal','{"at":1798178982.563091,"kind":"goal","previous":"active","state":"active","reason":null,"cause":"held: turn","subject":null,"status":null}');
INSERT INTO "events" VALUES(42,'lead','team','{"at":1798178982.5870037,"kind":"team","previous":"open","state":"open","reason":null,"cause":"workers: a","subject":"crew","status":null}');
INSERT INTO "events" VALUES(43,'a','state','{"at":1798178983.1166713,"kind":"state","previous":"working","state":"idle","reason":"finished","cause":"the turn is over and nothing is pending","subject":null,"status":"ci_pending"}');
INSERT INTO "events" VALUES(44,'a','message','{"at":1798178983.1166713,"kind":"message","previous":"submitted","state":"finished","reason":"finished","cause":"sent by roost","subject":"flim6xli","status":null}');
INSERT INTO "events" VALUES(45,'lead','team','{"at":1798178983.133701,"kind":"team","previous":"open","state":"open","reason":null,"cause":"workers: a","subject":"crew","status":null}');
INSERT INTO "events" VALUES(46,'a','task','{"at":1798178983.133701,"kind":"task","previous":"running","state":"reported","reason":null,"cause":"by roost","subject":"6as6uyg2","status":null}');
INSERT INTO "events" VALUES(47,'a','status','{"at":1798178983.438341,"kind":"status","previous":"ci_pending","state":"idle","reason":"finished","cause":"failed: CI / test; unresolved threads on app.py","subject":"https://github.com/acme/widgets/pull/1","status":"ci_failed"}');
INSERT INTO "events" VALUES(48,'lead','state','{"at":1798178983.4878452,"kind":"state","previous":"working","state":"idle","reason":"finished","cause":"the turn is over and nothing is pending","subject":null,"status":null}');
INSERT INTO "events" VALUES(49,'lead','message','{"at":1798178983.4878452,"kind":"message","previous":"submitted","state":"finished","reason":"finished","cause":"sent by owner","subject":"c3ls5fja","status":null}');
INSERT INTO "events" VALUES(50,'lead','goal','{"at":1798178983.4878452,"kind":"goal","previous":"active","state":"active","reason":null,"cause":"held: check","subject":null,"status":null}');
INSERT INTO "events" VALUES(51,'lead','team','{"at":1798178983.4896965,"kind":"team","previous":"open","state":"open","reason":null,"cause":"workers: a","subject":"crew","status":null}');
INSERT INTO "events" VALUES(52,'lead','message','{"at":1798178983.6174278,"kind":"message","previous":null,"state":"queued","reason":null,"cause":"sent by roost","subject":"7sfzrbfo","status":null}');
INSERT INTO "events" VALUES(53,'lead','goal','{"at":1798178983.6174278,"kind":"goal","previous":"active","state":"active","reason":null,"cause":"0 continuations","subject":null,"status":null}');
INSERT INTO "events" VALUES(54,'lead','goal','{"at":1798178983.6571865,"kind":"goal","previous":"active","state":"active","reason":null,"cause":"held: message","subject":null,"status":null}');
INSERT INTO "events" VALUES(55,'lead','state','{"at":1798178983.9019685,"kind":"state","previous":"idle","state":"working","reason":null,"cause":"a turn is open","subject":null,"status":null}');
INSERT INTO "events" VALUES(56,'lead','goal','{"at":1798178983.9019685,"kind":"goal","previous":"active","state":"active","reason":null,"cause":"held: turn","subject":null,"status":null}');
INSERT INTO "events" VALUES(57,'lead','message','{"at":1798178983.9264092,"kind":"message","previous":"queued","state":"submitted","reason":null,"cause":"sent by roost","subject":"7sfzrbfo","status":null}');
INSERT INTO "events" VALUES(58,'lead','team','{"at":1798178983.9285512,"kind":"team","previous":"open","state":"open","reason":null,"cause":"workers: a","subject":"crew","status":null}');
INSERT INTO "events" VALUES(59,'lead','state','{"at":1798178984.4571393,"kind":"state","previous":"working","state":"idle","reason":"finished","cause":"the turn is over and nothing is pending","subject":null,"status":null}');
INSERT INTO "events" VALUES(60,'lead','message','{"at":1798178984.4571393,"kind":"message","previous":"submitted","state":"finished","reason":"finished","cause":"sent by roost","subject":"7sfzrbfo","status":null}');
INSERT INTO "events" VALUES(61,'lead','goal','{"at":1798178984.4571393,"kind":"goal","previous":"active","state":"active","reason":null,"cause":"held: check","subject":null,"status":null}');
INSERT INTO "events" VALUES(62,'lead','team','{"at":1798178984.4616635,"kind":"team","previous":"open","state":"open","reason":null,"cause":"workers: a","subject":"crew","status":null}');
INSERT INTO "events" VALUES(63,'lead','goal','{"at":1798178984.5543795,"kind":"goal","previous":"active","state":"paused","reason":"cap","cause":"it has had all 1 of its continuations","subject":null,"status":null}');
INSERT INTO "events" VALUES(64,'lead','message','{"at":1798178984.5736504,"kind":"message","previous":null,"state":"queued","reason":null,"cause":"sent by owner","subject":"arm7ydwb","status":null}');
INSERT INTO "events" VALUES(65,'lead','state','{"at":1798178984.719166,"kind":"state","previous":"idle","state":"working","reason":null,"cause":"a turn is open","subject":null,"status":null}');
INSERT INTO "events" VALUES(66,'lead','message','{"at":1798178984.7526014,"kind":"message","previous":"queued","state":"submitted","reason":null,"cause":"sent by owner","subject":"arm7ydwb","status":null}');
INSERT INTO "events" VALUES(67,'lead','team','{"at":1798178984.7592525,"kind":"team","previous":"open","state":"open","reason":null,"cause":"workers: a","subject":"crew","status":null}');
INSERT INTO "events" VALUES(68,'lead','state','{"at":1798178985.0912895,"kind":"state","previous":"working","state":"needs_input","reason":"question","cause":"an ask is open (source: hook)","subject":null,"status":null}');
INSERT INTO "events" VALUES(69,'lead','ask','{"at":1798178985.0912895,"kind":"ask","previous":null,"state":"open","reason":"question","cause":"source: hook","subject":"em6axjll","status":null}');
INSERT INTO "events" VALUES(70,'lead','message','{"at":1798178985.1486204,"kind":"message","previous":null,"state":"queued","reason":null,"cause":"sent by owner","subject":"ocy437v2","status":null}');
CREATE TABLE evidence (
    position INTEGER PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    seen_at REAL NOT NULL,
    at REAL NOT NULL,
    source TEXT NOT NULL,
    pid INTEGER,
    data TEXT NOT NULL
);
INSERT INTO "evidence" VALUES(8,'zuqiyw67',1.7981789704873285293e+09,1.79817897043732857699e+09,'process',NULL,'{"Identified": {"pid": 31162}}');
INSERT INTO "evidence" VALUES(9,'zuqiyw67',1.7981789704873285293e+09,1.79817897048186731341e+09,'status',31162,'{"sessionId": "650240bd-2275-4b92-8513-bd94b0369411", "version": "2.1.358"}');
INSERT INTO "evidence" VALUES(10,'zuqiyw67',1.79817897049778246875e+09,1.79817897049386739728e+09,'hook',31162,'{"session_id": "650240bd-2275-4b92-8513-bd94b0369411", "transcript_path": "/home/user/home/.claude/projects/-tmp-user-roost-worktrees-widgets-a/650240bd-2275-4b92-8513-bd94b0369411.jsonl", "cwd": "/home/user/roost/worktrees/widgets/a", "hook_event_name": "SessionStart", "source": "startup", "model": "claude-opus-5-6", "channel": null}');
INSERT INTO "evidence" VALUES(12,'zuqiyw67',1.7981789708176336289e+09,1.79817897081386733051e+09,'status',31162,'{"status": "idle", "statusUpdatedAt": 1798178970577, "sessionId": "650240bd-2275-4b92-8513-bd94b0369411", "version": "2.1.358"}');
CREATE TABLE message_texts (
    id TEXT PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
    text TEXT NOT NULL
);
INSERT INTO "message_texts" VALUES('s3ddz52b','[roost] You are a worker in team crew, which lead coordinates. The last answer of your turn is your report. `roost team reply TEXT` tells the coordinator something sooner, and `roost team checkpoint ITEM...` lists what is still unfinished; with no item, that nothing is. They are also the tools team_reply and team_checkpoint. You cannot delegate, or reach other workers.

[roost] Task vr6xz5qe:

play:p

[roost] It is accepted only once `true` succeeds.');
INSERT INTO "message_texts" VALUES('c3ls5fja','Ship it

[roost] This is your goal. It is done when `false` succeeds, which is looked at whenever your turn ends. If you cannot go on without a person, say why with the goal_blocked tool or `roost goal blocked REASON`.');
INSERT INTO "message_texts" VALUES('flim6xli','[roost] You are a worker in team crew, which lead coordinates. The last answer of your turn is your report. `roost team reply TEXT` tells the coordinator something sooner, and `roost team checkpoint ITEM...` lists what is still unfinished; with no item, that nothing is. They are also the tools team_reply and team_checkpoint. You cannot delegate, or reach other workers.

[roost] Task 6as6uyg2:

Queued behind');
INSERT INTO "message_texts" VALUES('7sfzrbfo','[roost] Continuation 1 of 1. Your goal is not done yet:

Ship it

It is done when `false` succeeds, which is looked at whenever your turn ends. If you cannot go on without a person, say why with the goal_blocked tool or `roost goal blocked REASON`.

The check exited with status 1. It printed nothing.');
INSERT INTO "message_texts" VALUES('arm7ydwb','play:q');
INSERT INTO "message_texts" VALUES('ocy437v2','still queued');
CREATE TABLE messages (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    key TEXT,
    record TEXT NOT NULL,
    screen TEXT,  -- what was showing when its delivery became uncertain
    UNIQUE (session, key)
);
INSERT INTO "messages" VALUES(1,'s3ddz52b','zuqiyw67',NULL,'{"id":"s3ddz52b","fingerprint":"55e1d87288ebeda0bf72e68603f88022","size":454,"sender":"roost","queued_at":1798178977.446238,"is_command":false,"delivery":"finished","held":false,"typed_at":1798178977.8071046,"turn":1,"outcome":"finished","answer":"Did it","error":null,"ended_at":1798178981.2027237,"nudges":[{"key":"task","text":"[roost] You are a worker in team crew, which lead coordinates. The last answer of your turn is your report. `roost team reply TEXT` tells the coordinator something sooner, and `roost team checkpoint ITEM...` lists what is still unfinished; with no item, that nothing is. They are also the tools team_reply and team_checkpoint. You cannot delegate, or reach other workers.\n\n[roost] Task vr6xz5qe:\n\nplay:p\n\n[roost] It is accepted only once `true` succeeds."}]}',NULL);
INSERT INTO "messages" VALUES(2,'c3ls5fja','nfmcmyj6',NULL,'{"id":"c3ls5fja","fingerprint":"ac6a95211917b900f0930fb1b32d8e78","size":218,"sender":"owner","queued_at":1798178981.788608,"is_command":false,"delivery":"finished","held":false,"typed_at":1798178982.0099406,"turn":1,"outcome":"finished","answer":"ok","error":null,"ended_at":1798178983.4878452,"nudges":[]}',NULL);
INSERT INTO "messages" VALUES(3,'flim6xli','zuqiyw67',NULL,'{"id":"flim6xli","fingerprint":"b13b13e1356b1ac17d784a01c76e898c","size":410,"sender":"roost","queued_at":1798178981.8969154,"is_command":false,"delivery":"finished","held":false,"typed_at":1798178982.073931,"turn":2,"outcome":"finished","answer":"ok","error":null,"ended_at":1798178983.1166713,"nudges":[{"key":"task","text":"[roost] You are a worker in team crew, which lead coordinates. The last answer of your turn is your report. `roost team reply TEXT` tells the coordinator something sooner, and `roost team checkpoint ITEM...` lists what is still unfinished; with no item, that nothing is. They are also the tools team_reply and team_checkpoint. You cannot delegate, or reach other workers.\n\n[roost] Task 6as6uyg2:\n\nQueued behind"}]}',NULL);
INSERT INTO "messages" VALUES(4,'7sfzrbfo','nfmcmyj6',NULL,'{"id":"7sfzrbfo","fingerprint":"c658c5e10d648502fd8b3192c1bdc3a7","size":301,"sender":"roost","queued_at":1798178983.6174278,"is_command":false,"delivery":"finished","held":false,"typed_at":1798178983.6660295,"turn":2,"outcome":"finished","answer":"ok","error":null,"ended_at":1798178984.4571393,"nudges":[{"key":"goal","text":"[roost] Continuation 1 of 1. Your goal is not done yet:\n\nShip it\n\nIt is done when `false` succeeds, which is looked at whenever your turn ends. If you cannot go on without a person, say why with the goal_blocked tool or `roost goal blocked REASON`.\n\nThe check exited with status 1. It printed nothing."}]}',NULL);
INSERT INTO "messages" VALUES(5,'arm7ydwb','nfmcmyj6','k','{"id":"arm7ydwb","fingerprint":"756cf6e7ef1e019c615030ba7e9ff13c","size":6,"sender":"owner","queued_at":1798178984.5736246,"is_command":false,"delivery":"submitted","held":false,"typed_at":1798178984.6053526,"turn":3,"outcome":null,"answer":null,"error":null,"ended_at":null,"nudges":[]}',NULL);
INSERT INTO "messages" VALUES(6,'ocy437v2','nfmcmyj6',NULL,'{"id":"ocy437v2","fingerprint":"602354f6b06db233f8ce530c61798899","size":12,"sender":"owner","queued_at":1798178985.1485987,"is_command":false,"delivery":"queued","held":false,"typed_at":null,"turn":null,"outcome":null,"answer":null,"error":null,"ended_at":null,"nudges":[]}',NULL);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL,  -- without its turns, asks and messages, which are in `members`
    members TEXT NOT NULL,  -- which rows of those tables are part of its present
    pulls TEXT NOT NULL,  -- apart, since it is large and seldom changes with the rest
    memory TEXT NOT NULL  -- how far its agent's files have been read
);
INSERT INTO "sessions" VALUES('zuqiyw67','a','{"spec":{"id":"zuqiyw67","name":"a","agent":"claude","folder":"/home/user/roost/worktrees/widgets/a","args":["--permission-mode","manual"],"created_at":1798178968.485976,"ancestors":[],"profile":null,"description":null,"worktree":{"path":"/home/user/roost/worktrees/widgets/a","repository":"/home/user/work/widgets","git_dir":"/home/user/work/widgets/.git/worktrees/a","branch":"a","is_new_branch":true,"base":["36424bba3a3070c8aaa5477d38c394eab0f25865","refs/heads/main"],"copied":[],"skipped_setup":null,"ready_at":1798178968.626078}},"terminal":{"token_hash":"7ce9ac6af31ab2a65fb1c17f502159aee3b0dfd47209983f3d84af596674f0fc","pane":"%0","pid":31160},"facts":{"launch":"npo46jle","launched_at":1798178968.6267486,"now":1798178985.1015372,"pid":31162,"conversation":"650240bd-2275-4b92-8513-bd94b0369411","side_conversations":[],"trusting":true,"linked":false,"patience":1.0,"reads_role":true,"dropped":[],"ready":true,"suspended":false,"stopping":false,"exit":null,"activity":{"kind":"resting","stamp":1798178982883.0,"waiting_for":null,"has_shells":false,"prompted":1798178982315.0,"in_title":false,"conversation":""},"activity_since":1798178982.9098678,"stated":false,"screen":{"view":"composer","draft":"","draft_scrolled":false,"busy":false,"retrying":false,"cramped":false,"leads":false,"judges":false,"answer":null,"error":null,"dialog":null},"screen_since":1798178982.8990593,"words":{"screen":{"at":1798178983.0170481,"said":"composer"},"status":{"at":1798178982.9098678,"said":"resting"},"hook":{"at":1798178982.8218677,"said":"turn finished"},"roost":{"at":1798178982.073931,"said":"typed a message"},"transcript":{"at":1798178982.841,"said":"turn finished"}},"problems":{},"turn":null,"recent":[],"resumed_after":0,"spent_keys":["8cd478e3-d3bf-4625-b7a3-e227627cc844","67021c33-f749-488e-941d-c29af21919fb"],"queued":0,"compacting":false,"expected":null,"restorable":null,"context_tokens":110,"context_window":1000000,"context_losses":0,"limit_resets_at":null,"tasks":[],"asks":[],"spent_asks":["mve72fj5","554b4z5h","fsc2m27l"],"foreseen":[],"calls":[],"tool_calls":1,"watched":false,"unseen":true},"since":1798178983.1166713,"outbox":{"messages":[],"hold":null,"interrupted_at":0.0,"is_interrupted":false,"nudged":2},"told":["turn:2"],"pulls":{"checkout":null,"pulls":[],"trouble":null,"looked_at":0.0,"searched_at":0.0,"changed_at":0.0,"outdated_at":0.0,"pushed_at":null,"policy":{"poll":10.0,"follow":false,"bots":[]},"follow":null,"told":{"marks":{},"rounds":{},"offered":{},"attempt":0}},"goal":null}','{"turns": [1, 2], "asks": [], "messages": []}','{"checkout":{"branch":"a","head":"36424bba3a3070c8aaa5477d38c394eab0f25865","remote_branch":"a","repositories":[{"host":"github.com","owner":"acme","name":"widgets"}],"targets":[{"host":"github.com","owner":"acme","name":"widgets"}],"pushed":null},"pulls":[{"host":"github.com","pull":{"id":"Pull_8589934593","url":"https://github.com/acme/widgets/pull/1","repository":"acme/widgets","number":1,"title":"A change","state":"open","head":"0000000000000000000000000000000200000001","branch":"a","base":"main","is_from_fork":false,"is_draft":false,"conflicts":false,"merge_state":"unstable","review_decision":null,"has_merge_queue":false,"is_queued":false,"merge_method":"squash","checks":[{"id":"Check_8589934594","name":"test","state":"failed","workflow":"CI","event":"pull_request","started_at":1798178964.0,"number":8589934594,"required":false,"url":"https://ci.example/8589934594","summary":"","log":"AssertionError"}],"reviews":[],"reviewers":[],"threads":[{"id":"Thread_8589934596","path":"app.py","line":7,"is_outdated":false,"comments":[{"id":"Comment_8589934595","author":{"login":"alice","is_bot":false,"can_write":true,"is_self":false},"body":"Rename this.","at":1798178964.0,"url":"https://github.com/acme/widgets/pull/1#Comment_8589934595"}]}],"comments":[]},"observed_at":1798178985.0031588,"head_since":1798178968.6881685,"is_linked":false,"trouble":null,"shown":null}],"trouble":null,"looked_at":1798178985.0031588,"searched_at":1798178983.2367673,"changed_at":1798178983.1166713,"outdated_at":1798178983.1166713,"pushed_at":null,"policy":{"poll":1.0,"follow":false,"bots":[]},"follow":null,"told":{"marks":{},"rounds":{},"offered":{},"attempt":0}}','{"config": "/home/user/home/.claude", "pid": 31162, "status": {"status": "idle", "statusUpdatedAt": 1798178982883, "promptedAt": 1798178982315, "sessionId": "650240bd-2275-4b92-8513-bd94b0369411", "version": "2.1.358"}, "conversation": "650240bd-2275-4b92-8513-bd94b0369411", "transcript": "/home/user/home/.claude/projects/-tmp-user-roost-worktrees-widgets-a/650240bd-2275-4b92-8513-bd94b0369411.jsonl", "tails": {"/home/user/home/.claude/projects/-tmp-user-roost-worktrees-widgets-a/650240bd-2275-4b92-8513-bd94b0369411.jsonl": {"since": 1798178970.4438674, "offset": 237837, "key": "67021c33-f749-488e-941d-c29af21919fb"}}}');
INSERT INTO "sessions" VALUES('nfmcmyj6','lead','{"spec":{"id":"nfmcmyj6","name":"lead","agent":"claude","folder":"/home/user/work/lead","args":["--permission-mode","manual"],"created_at":1798178973.0667436,"ancestors":[],"profile":null,"description":null,"worktree":null},"terminal":{"token_hash":"b544441bf25fee37e12b0e0d679fbfee2a567afac86a51cc31fe35ce0fb7c109","pane":"%1","pid":31890},"facts":{"launch":"ijy3svrs","launched_at":1798178973.0671363,"now":1798178985.1486204,"pid":31892,"conversation":"3714272b-ad7f-44b8-a97c-d203e7df5438","side_conversations":[],"trusting":true,"linked":false,"patience":1.0,"reads_role":true,"dropped":[],"ready":true,"suspended":false,"stopping":false,"exit":null,"activity":{"kind":"waiting","stamp":1798178985009.0,"waiting_for":"question","has_shells":false,"prompted":1798178984681.0,"in_title":false,"conversation":""},"activity_since":1798178985.0498676,"stated":false,"screen":{"view":"composer","draft":"","draft_scrolled":false,"busy":true,"retrying":false,"cramped":false,"leads":false,"judges":false,"answer":null,"error":null,"dialog":null},"screen_since":1798178984.939419,"words":{"screen":{"at":1798178985.1085696,"said":"composer, busy"},"hook":{"at":1798178985.0818677,"said":"question asked"},"status":{"at":1798178985.0498676,"said":"waiting, question"},"roost":{"at":1798178984.6053526,"said":"typed a message"},"transcript":{"at":1798178984.927,"said":"called AskUserQuestion"}},"problems":{},"turn":null,"recent":[],"resumed_after":0,"spent_keys":["5b064f91-2eae-4690-b3b6-45d20009c818","c3856328-e2d2-4019-89ec-7637d3eb4d1b"],"queued":0,"compacting":false,"expected":null,"restorable":null,"context_tokens":110,"context_window":1000000,"context_losses":0,"limit_resets_at":null,"tasks":[],"asks":[],"spent_asks":["em6axjll"],"foreseen":[],"calls":[{"id":"toolu_951c283ae10b42df974e","call":{"tool":"AskUserQuestion","key":"lxays5a4","subagent":null,"edits":false,"runs_alone":true},"batch":"msg_efc7eba97ae1431bb5a74b226a0bebd0"}],"tool_calls":1,"watched":false,"unseen":true},"since":1798178985.0912895,"outbox":{"messages":[],"hold":{"reason":"needs_input","since":1798178985.1486204,"overdue":false},"interrupted_at":0.0,"is_interrupted":false,"nudged":1},"told":["turn:1","turn:2","goal:rpxeru3b:1798178984.5543795"],"pulls":{"checkout":null,"pulls":[],"trouble":null,"looked_at":0.0,"searched_at":0.0,"changed_at":0.0,"outdated_at":0.0,"pushed_at":null,"policy":{"poll":10.0,"follow":false,"bots":[]},"follow":null,"told":{"marks":{},"rounds":{},"offered":{},"attempt":0}},"goal":{"id":"rpxeru3b","terms":{"text":"Ship it","condition":{"check":"false","until_ready":false,"passed_over":[]},"background_limit":2700.0,"continue_with":null,"max":1,"time_limit":null},"started_by":"owner","started_at":1798178981.7885125,"changed_at":1798178984.5543795,"clock_from":1798178981.7885125,"state":"paused","reason":"cap","detail":"it has had all 1 of its continuations","hold":null,"continuations":1,"message":"7sfzrbfo","heeded_turn":2,"checked_after":0,"result":{"turn":2,"at":1798178984.5543435,"status":1,"output":"","began":true},"tool_calls":0,"fruitless":1,"failures":0,"failing_since":null,"waived":[]}}','{"turns": [1, 2, 3], "asks": ["em6axjll"], "messages": ["arm7ydwb", "ocy437v2"]}','{"checkout":null,"pulls":[],"trouble":null,"looked_at":1798178984.468286,"searched_at":1798178984.468286,"changed_at":1798178984.4571393,"outdated_at":1798178984.4571393,"pushed_at":null,"policy":{"poll":1.0,"follow":false,"bots":[]},"follow":null,"told":{"marks":{},"rounds":{},"offered":{},"attempt":0}}','{"config": "/home/user/home/.claude", "pid": 31892, "status": {"status": "waiting", "waitingFor": "input needed", "statusUpdatedAt": 1798178985009, "promptedAt": 1798178984681, "sessionId": "3714272b-ad7f-44b8-a97c-d203e7df5438", "version": "2.1.358"}, "conversation": "3714272b-ad7f-44b8-a97c-d203e7df5438", "transcript": "/home/user/home/.claude/projects/-tmp-user-work-lead/3714272b-ad7f-44b8-a97c-d203e7df5438.jsonl", "tails": {"/home/user/home/.claude/projects/-tmp-user-work-lead/3714272b-ad7f-44b8-a97c-d203e7df5438.jsonl": {"since": 1798178974.1638675, "offset": 186933, "key": "9a8de09f-4bb5-4448-9244-19ce0670c708"}}}');
CREATE TABLE tasks (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    team TEXT NOT NULL REFERENCES teams,
    record TEXT NOT NULL
);
INSERT INTO "tasks" VALUES(1,'vr6xz5qe','ywz6duqx','{"id":"vr6xz5qe","worker":"zuqiyw67","worker_name":"a","text":"play:p","condition":{"check":"true","until_ready":false,"passed_over":[]},"history":[{"at":1798178977.4456851,"state":"queued","reason":null,"by":"owner"},{"at":1798178977.7774978,"state":"dispatching","reason":null,"by":"roost"},{"at":1798178978.188537,"state":"running","reason":null,"by":"roost"},{"at":1798178981.2027237,"state":"reported","reason":null,"by":"roost"},{"at":1798178981.89644,"state":"cancelled","reason":null,"by":"owner"}],"continues":null,"generation":1,"unsent":[],"message":"s3ddz52b","sent_generation":1,"turn":1,"report":"Did it","more_expected":false,"unfinished":[],"result":{"turn":1,"at":1798178981.3723497,"status":0,"output":"","began":true},"hold":null,"due_since":null,"is_announced":true}');
INSERT INTO "tasks" VALUES(2,'6as6uyg2','ywz6duqx','{"id":"6as6uyg2","worker":"zuqiyw67","worker_name":"a","text":"Queued behind","condition":{"check":null,"until_ready":false,"passed_over":[]},"history":[{"at":1798178981.5236616,"state":"queued","reason":null,"by":"owner"},{"at":1798178982.06396,"state":"dispatching","reason":null,"by":"roost"},{"at":1798178982.517414,"state":"running","reason":null,"by":"roost"},{"at":1798178983.1166713,"state":"reported","reason":null,"by":"roost"}],"continues":null,"generation":1,"unsent":[],"message":"flim6xli","sent_generation":1,"turn":2,"report":"ok","more_expected":false,"unfinished":[],"result":null,"hold":null,"due_since":null,"is_announced":true}');
CREATE TABLE team_keys (
    team TEXT NOT NULL REFERENCES teams,
    key TEXT NOT NULL,
    request TEXT NOT NULL,  -- its fingerprint
    task TEXT,
    PRIMARY KEY (team, key)
);
INSERT INTO "team_keys" VALUES('ywz6duqx','owner//made','fhxujng2',NULL);
INSERT INTO "team_keys" VALUES('ywz6duqx','owner//first','7vvmcq6h','vr6xz5qe');
CREATE TABLE teams (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,  -- which a later team can take once this one is closed
    is_closed INTEGER NOT NULL,
    record TEXT NOT NULL,  -- without its tasks
    tasks TEXT NOT NULL  -- the ids of the active ones
);
INSERT INTO "teams" VALUES('ywz6duqx','crew',0,'{"id":"ywz6duqx","name":"crew","created_at":1798178977.1096616,"coordinator":{"id":"nfmcmyj6","name":"lead"},"workers":[{"id":"zuqiyw67","name":"a"}],"auto":false,"state":"open","tasks":[],"inbox":[{"id":2,"at":1798178983.1166713,"kind":"report","task":"6as6uyg2","worker":"a","generation":1,"text":"ok","notes":[]}],"notices":2,"mandate":{"counted":[3,0],"is_lent":true,"wakes":0,"offered":0,"woken_by":0,"grant":[3,0],"dispatches":0,"is_vacant":false},"briefed":null,"allowed_checks":[]}','["6as6uyg2"]');
CREATE TABLE turns (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (session, number)
);
INSERT INTO "turns" VALUES('zuqiyw67',1,200,20,'{"number":1,"started_at":1798178978.1338675,"key":"8cd478e3-d3bf-4625-b7a3-e227627cc844","prompts":[{"text":"[roost] You are a worker in team crew, which lead coordinates. The last answer of your turn is your report. `roost team reply TEXT` tells the coordinator something sooner, and `roost team checkpoint ITEM...` lists what is still unfinished; with no item, that nothing is. They are also the tools team_reply and team_checkpoint. You cannot delegate, or reach other workers.\n\n[roost] Task vr6xz5qe:\n\nplay:p\n\n[roost] It is accepted only once `true` succeeds.","fingerprint":"55e1d87288ebeda0bf72e68603f88022","origin":"message","at":1798178978.1458676,"message":"s3ddz52b","waiting":false,"mid_turn":false,"by_person":false}],"by_person":true,"outcome":"finished","reported_at":1798178980.6418676,"lapsed_at":1798178978.3098676,"ended_at":1798178981.2027237,"unsettled":false,"answer":"Did it","error":null,"last_reply":"msg_23ee2b3e60bf4625a5c54f370f84ef64","input_tokens":200,"output_tokens":20}');
INSERT INTO "turns" VALUES('zuqiyw67',2,100,10,'{"number":2,"started_at":1798178982.3538678,"key":"67021c33-f749-488e-941d-c29af21919fb","prompts":[{"text":"[roost] You are a worker in team crew, which lead coordinates. The last answer of your turn is your report. `roost team reply TEXT` tells the coordinator something sooner, and `roost team checkpoint ITEM...` lists what is still unfinished; with no item, that nothing is. They are also the tools team_reply and team_checkpoint. You cannot delegate, or reach other workers.\n\n[roost] Task 6as6uyg2:\n\nQueued behind","fingerprint":"b13b13e1356b1ac17d784a01c76e898c","origin":"message","at":1798178982.5098677,"message":"flim6xli","waiting":false,"mid_turn":false,"by_person":false}],"by_person":true,"outcome":"finished","reported_at":1798178982.8218677,"lapsed_at":1798178982.4898677,"ended_at":1798178983.1166713,"unsettled":false,"answer":"ok","error":null,"last_reply":"msg_7b9a3f1345b84055b6155862d71f3296","input_tokens":100,"output_tokens":10}');
INSERT INTO "turns" VALUES('nfmcmyj6',1,100,10,'{"number":1,"started_at":1798178982.5338676,"key":"5b064f91-2eae-4690-b3b6-45d20009c818","prompts":[{"text":"Ship it\n\n[roost] This is your goal. It is done when `false` succeeds, which is looked at whenever your turn ends. If you cannot go on without a person, say why with the goal_blocked tool or `roost goal blocked REASON`.","fingerprint":"ac6a95211917b900f0930fb1b32d8e78","origin":"message","at":1798178982.5498676,"message":"c3ls5fja","waiting":false,"mid_turn":false,"by_person":false}],"by_person":true,"outcome":"finished","reported_at":1798178982.9618676,"lapsed_at":null,"ended_at":1798178983.4878452,"unsettled":false,"answer":"ok","error":null,"last_reply":"msg_dc4205561e0343eab713b01206aa5295","input_tokens":100,"output_tokens":10}');
INSERT INTO "turns" VALUES('nfmcmyj6',2,100,10,'{"number":2,"started_at":1798178983.8978677,"key":"c3856328-e2d2-4019-89ec-7637d3eb4d1b","prompts":[{"text":"[roost] Continuation 1 of 1. Your goal is not done yet:\n\nShip it\n\nIt is done when `false` succeeds, which is looked at whenever your turn ends. If you cannot go on without a person, say why with the goal_blocked tool or `roost goal blocked REASON`.\n\nThe check exited with status 1. It printed nothing.","fingerprint":"c658c5e10d648502fd8b3192c1bdc3a7","origin":"message","at":1798178983.9218676,"message":"7sfzrbfo","waiting":false,"mid_turn":false,"by_person":false}],"by_person":true,"outcome":"finished","reported_at":1798178984.0990093,"lapsed_at":1798178984.0178678,"ended_at":1798178984.4571393,"unsettled":false,"answer":"ok","error":null,"last_reply":"msg_04ed3e0c2cd440f3ba30542210fdd891","input_tokens":100,"output_tokens":10}');
INSERT INTO "turns" VALUES('nfmcmyj6',3,100,10,'{"number":3,"started_at":1798178984.7138677,"key":"9a8de09f-4bb5-4448-9244-19ce0670c708","prompts":[{"text":"play:q","fingerprint":"756cf6e7ef1e019c615030ba7e9ff13c","origin":"message","at":1798178984.7458677,"message":"arm7ydwb","waiting":false,"mid_turn":false,"by_person":false}],"by_person":true,"outcome":null,"reported_at":null,"lapsed_at":1798178984.8658676,"ended_at":null,"unsettled":false,"answer":null,"error":null,"last_reply":"msg_efc7eba97ae1431bb5a74b226a0bebd0","input_tokens":100,"output_tokens":10}');
CREATE INDEX tasks_by_team ON tasks (team, position);
CREATE INDEX evidence_by_session ON evidence (session, position);
CREATE TABLE slack_heard (
    id TEXT PRIMARY KEY,
    at REAL NOT NULL,
    record TEXT  -- NULL once it has been acted on
);
INSERT INTO "slack_heard" VALUES('C0001/1798178985.000300',1798178985.0003,'{"id":"C0001/1798178985.000300","kind":"message","channel":"C0001","user":"U0OWNER","at":1798178985.0003,"text":"Not yet sent","ts":"1798178985.000300","thread":null,"files":[{"id":"F1","name":"a.txt"}],"action":"","inputs":{},"response_url":null}');
CREATE TABLE slack_links (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
INSERT INTO "slack_links" VALUES('k2x7ab4q','{"id":"k2x7ab4q","session":"nfmcmyj6","name":"lead","channel":"C0001","channel_name":"roost-lead","collaborators":{"U0FRIEND":"sam"},"turn":3,"thread":"1798178980.000100","heard_until":"1798178984.000200","is_ended":false}');
CREATE TABLE slack_posts (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    link TEXT NOT NULL REFERENCES slack_links ON DELETE CASCADE,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    digest TEXT NOT NULL,
    record TEXT,  -- NULL while Slack has the latest version
    ts TEXT,  -- Slack's id of the message
    tried_at REAL,  -- set while Slack may have it without our knowing
    UNIQUE (link, key)
);
INSERT INTO "slack_posts" VALUES(1,'k2x7ab4q','status','status','tr27x5ha',NULL,'1798178979.000100',NULL);
INSERT INTO "slack_posts" VALUES(2,'k2x7ab4q','turn/3/message/0','message','32itiwqb','{"kind":"message","text":"Not yet posted","blocks":[{"type":"section"}],"thread":"1798178980.000100","target":""}',NULL,NULL);
CREATE TABLE slack_progress (event INTEGER NOT NULL);
INSERT INTO "slack_progress" VALUES(70);
CREATE INDEX slack_posts_due ON slack_posts (position) WHERE record IS NOT NULL;
CREATE INDEX slack_heard_due ON slack_heard (at) WHERE record IS NOT NULL;
CREATE TABLE hosts (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL
);
INSERT INTO "hosts" VALUES('box','{"name":"box","destination":"me@box.example","options":["-p","2222"],"event":41,"contact_at":1798178985.5,"is_lost":true,"sessions":[{"name":"api","agent":"claude","folder":"/home/me/code/api","created_at":1798178900.25}]}');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('slack_posts',2);
INSERT INTO "sqlite_sequence" VALUES('events',70);
COMMIT;
PRAGMA user_version = 1;
