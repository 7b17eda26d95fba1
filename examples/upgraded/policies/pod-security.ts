import { podSecurity } from 'vapc/packs/pod-security';

/** Only here can `restricted` be asked of teams without their changing every Pod: pod-defaults repairs the ordinary ones. */
export default podSecurity();
