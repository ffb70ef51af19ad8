-- Serves the release ARGV[5] with the number ARGV[4], unless a later one is served. ARGV[6] is '1' where what was
-- published before may differ from what Redis remembers. The commands that follow start the passes.
if release and tonumber(call('HGET', META, 'release_number')) >= tonumber(ARGV[4]) then return reply(0) end
begin()
if not release or ARGV[6] == '1' then call('HSET', META, 'trusted_from', next_revision()) end
call('HSET', META, 'release_number', ARGV[4], 'release_id', ARGV[5])
run_commands(7)
return reply(1)
