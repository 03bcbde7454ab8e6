%% erl -noinput -run scenes main ACTION SCENE...
%% Each scene ends in a NIF, which writes its caller's own trace to the file "trace" and does the action.
-module(scenes).
-export([main/1, stop/1, wait/0, plain/2, dirty_cpu/2, dirty_io/2, later/2]).

main([Action | Scenes]) ->
    ok = erlang:load_nif(filename:join(filename:dirname(code:which(?MODULE)), "scenes_nif"), 0),
    erlang:system_flag(backtrace_depth, 64),
    persistent_term:put(action, list_to_atom(Action)),
    [receive {'DOWN', Ref, _, _, Why} -> Why == normal orelse halt(1) end
     || Scene <- Scenes, {_, Ref} <- [spawn_monitor(fun() -> register(actor, self()), {scene(list_to_atom(Scene))} end)]],
    halt().

plain(_, _) -> erlang:nif_error(not_loaded).
dirty_cpu(_, _) -> erlang:nif_error(not_loaded).
dirty_io(_, _) -> erlang:nif_error(not_loaded).
later(_, _) -> erlang:nif_error(not_loaded).

%% The trace is taken on the line of the call, and leaves out its own frame.
stop(bif) -> {file:write_file("trace", trace()), erlang:display(stopped)};
stop(Nif) -> {?MODULE:Nif(persistent_term:get(action), trace())}.

trace() ->
    {_, [_ | Calls]} = process_info(self(), current_stacktrace),
    text(Calls).

text(Calls) ->
    unicode:characters_to_binary(
        [io_lib:format("~tw:~tw/~b@~ts:~b:0~n", [M, F, A, proplists:get_value(file, At, ""), proplists:get_value(line, At, 0)])
         || {M, F, A, At} <- Calls]).

scene(funs) -> {guarded(fun() -> stop(plain) end)};
scene(deep) -> {down(3000, fun() -> stop(plain) end)};
scene(deep_dirty) -> {down(3000, fun() -> stop(dirty_cpu) end)};
scene(names) -> {(load('größe', "größe/λ.erl", 'λ é', 7)):'λ é'(fun() -> stop(plain) end)};
scene(lineless) -> {(load(made_up, "made_up.erl", call, 0)):call(fun() -> stop(plain) end)};
scene(reloaded) ->
    [load(changing, "purged.erl", list_to_atom([$a + N]), N) || N <- lists:seq(1, 6)],
    {(load(changing, "old.erl", call, 11)):call(fun() -> (load(changing, "new.erl", call, 22)):call(fun() -> stop(plain) end) end)};
scene(traced) ->
    erlang:trace(self(), true, [call, return_to, {tracer, spawn(fun Drop() -> receive _ -> Drop() end end)}]),
    erlang:trace_pattern({?MODULE, down, 2}, [{'_', [], [{return_trace}]}], [local, call_time]),
    Result = down(2, fun() -> stop(plain) end),
    {Result, erlang:trace_pattern({?MODULE, down, 2}, false, [local, call_time])};
scene(green) -> green();
scene(Way) -> {stop(Way)}.

guarded(Fun) ->
    try lists:map(fun(N) -> {N, [catch Fun() || _ <- lists:seq(N, 1)]} end, [1])
    after put(guarded, done)
    end.

down(0, Fun) -> {Fun()};
down(N, Fun) -> [down(N - 1, Fun)].

%% Loads a module whose one function calls its argument on a line. Line 0 is none.
load(Module, File, Function, Line) ->
    Body = [{call, 2, {atom, 2, put}, [{atom, 2, a}, {atom, 2, b}]}, {tuple, Line, [{call, Line, {var, Line, 'F'}, []}]}],
    Forms = [{attribute, 1, file, {File, 1}}, {attribute, 1, module, Module}, {attribute, 1, export, [{Function, 1}]},
             {function, 1, Function, 1, [{clause, 1, [{var, 1, 'F'}], [], Body}]}],
    {ok, _, Code} = compile:forms(Forms),
    code:soft_purge(Module),
    {module, _} = code:load_binary(Module, File, Code),
    Module.

wait() -> receive never -> ok end.

%% Parks a process in each way, and writes what the runtime says of them to the file "processes".
green() ->
    [receive {'DOWN', Ref, _, _, _} -> ok end || _ <- lists:seq(1, 33000), {_, Ref} <- [spawn_monitor(erlang, self, [])]],
    Ways = [{waiter, fun() -> {guarded(fun wait/0)} end}, {'größe λ', fun() -> {down(5, fun wait/0)} end},
            {sleeper, fun() -> erlang:hibernate(?MODULE, wait, []) end}, {'', fun() -> {timer:sleep(1000000000)} end},
            {suspended, fun() -> {down(1, fun wait/0)} end}],
    Pids = [begin Pid = spawn(Way), Name == '' orelse register(Name, Pid), settle(Pid) end || {Name, Way} <- Ways],
    erlang:suspend_process(whereis(suspended)),
    ok = file:write_file("processes", [describe(Pid) || Pid <- [whereis(erts_code_purger), whereis(standard_error) | Pids]]),
    {stop(plain)}.

%% A process may also wait for code to be loaded.
settle(Pid) ->
    case process_info(Pid, [status, current_function]) of
        [{_, waiting}, {_, {Module, _, _}}] when Module == ?MODULE; Module == timer; Module == erlang -> Pid;
        _ -> erlang:yield(), settle(Pid)
    end.

%% Asking for the stack has the process run for a moment.
describe(Pid) ->
    {_, Calls} = process_info(Pid, current_stacktrace),
    Name = case process_info(Pid, registered_name) of {_, Atom} -> atom_to_binary(Atom); _ -> <<>> end,
    [pid_to_list(Pid), $\t, atom_to_list(at_rest(Pid)), $\t, Name, $\n, text(Calls), $\n].

at_rest(Pid) ->
    case process_info(Pid, status) of
        {_, Status} when Status == waiting; Status == suspended -> Status;
        _ -> erlang:yield(), at_rest(Pid)
    end.
