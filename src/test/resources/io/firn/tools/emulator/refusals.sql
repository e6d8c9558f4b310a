-- What the emulator refuses although Snowflake may not, and what needs an account's administrator.

# what is outside the subset is refused by name
create table t (a int)
select soundex('a')
! does not support the function SOUNDEX
begin
! does not support the statement BEGIN
create stage s
! does not support CREATE STAGE
select * from t sample (10)
! does not support SAMPLE
select a from t group by rollup (a)
! does not support GROUP BY ROLLUP
create table u (g geography)
! does not support the type GEOGRAPHY
alter session set week_start = 1
! does not support the session parameter WEEK_START
select 1; select 2
! statement count
select a from t wher a = 1
! syntax error line 1 at position 21 unexpected 'a'
select 'open
! syntax error
select read_text('account.duckdb')
! does not support the function READ_TEXT
select '1e999999999'::int
! out of range

# a role can do only what it was granted
create table firn_db.public.guarded (a int)
create role reader
! Insufficient privileges to operate on account
use role sysadmin
create role reader
! Insufficient privileges to operate on account
use role securityadmin
create user u type = service default_secondary_roles = () default_role = reader
create role reader
create role team
grant role reader to role team
grant role team to user firn
use role team
select * from firn_db.public.guarded
! Database 'FIRN_DB' does not exist or not authorized
use role securityadmin
grant usage on database firn_db to role reader
grant usage on schema firn_db.public to role reader
grant select on all tables in schema firn_db.public to role reader
use role team
select * from firn_db.public.guarded
! No active warehouse
use role firn_role
grant usage on warehouse firn_wh to role reader
use role team
select count(*) from firn_db.public.guarded
= 0
insert into firn_db.public.guarded values (1)
! Insufficient privileges to operate on table 'GUARDED'
alter table firn_db.public.guarded add b int
! Insufficient privileges to operate on table 'GUARDED'
create table firn_db.public.other (a int)
! Insufficient privileges to operate on schema 'PUBLIC'
select * from snowflake.account_usage.pipes
! Database 'SNOWFLAKE' does not exist or not authorized
use role firn_role
revoke select on table firn_db.public.guarded from role reader
use role team
desc table firn_db.public.guarded
! Table 'FIRN_DB.PUBLIC.GUARDED' does not exist or not authorized
use role firn_role

# a suspended warehouse stops rows but not definitions
alter warehouse firn_wh set auto_resume = false
alter warehouse firn_wh suspend
create table t (a int) error_logging = true
insert into t values (1)
! is suspended
alter warehouse firn_wh set auto_resume = true
insert into t values (1)
= 1
select count(error_data:$1) from error_table(t)
= 0
